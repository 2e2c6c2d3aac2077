/* A label's noise score is 1 - a weighted mean of its out-of-fold probability and of its agreement
 * with the other labels in its cluster. */
#include "analysis/label_audit.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "data/table_writer.h"
#include "features/summary_features.h"
#include "inference/pass_score.h"
#include "numerics/kmeans.h"
#include "training/candidates.h"
#include "training/option_validation.h"
#include "training/pipeline.h"
#include "training/training_data.h"

enum { CLUSTERS_PER_CLASS = 6, MIN_EXAMPLES_PER_CLUSTER = 12, MAX_NAMED_EXAMPLES = 10 };

/* The weight of the cluster agreement in the score; the model's probability has the rest. */
static const double cluster_weight = 0.15;

/* A `row` is an index into the out-of-fold predictions. */
typedef struct {
    const lw_model *model;
    lw_evaluation_set set; /* the out-of-fold predictions */
    size_t class_count;
    size_t *cluster_indices; /* by row */
    float *label_counts;     /* [cluster][class] */
} label_audit;

static void free_audit(label_audit *audit) {
    free(audit->cluster_indices);
    free(audit->label_counts);
}

/* Clusters the summary features without the labels, and then counts each cluster's labels. */
static lw_status cluster_examples(label_audit *audit, const lw_context *context, lw_error *error) {
    size_t row_count = audit->set.example_indices.count;
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_AUTO(lw_matrix_free) lw_matrix features = {0};
    lw_training_set training_set = {.examples = audit->set.examples,
                                    .indices = audit->set.example_indices,
                                    .schema = &audit->model->inference.schema,
                                    .context = context};
    LW_TRY(lw_add_summary_features(&training_set, &graph, error));
    LW_TRY(lw_compute_features(&training_set, &graph, &features, error));
    audit->cluster_indices = lw_alloc_zeroed(row_count, sizeof *audit->cluster_indices);
    audit->label_counts =
        lw_alloc_zeroed(LW_MAX_CLUSTERS, audit->class_count * sizeof *audit->label_counts);
    if (!audit->cluster_indices || !audit->label_counts)
        return lw_fail_out_of_memory(error);
    size_t cluster_count =
        lw_min(CLUSTERS_PER_CLASS * audit->class_count, row_count / MIN_EXAMPLES_PER_CLUSTER + 1);
    LW_TRY(lw_assign_clusters(&features, lw_min(LW_MAX_CLUSTERS, cluster_count), context,
                              audit->cluster_indices, error));
    for (size_t row = 0; row < row_count; row++)
        audit->label_counts[audit->cluster_indices[row] * audit->class_count +
                            lw_evaluation_set_get_label(audit->set, row)]++;
    return LW_OK;
}

static const float *get_cluster_label_counts(const label_audit *audit, size_t row) {
    return audit->label_counts + audit->cluster_indices[row] * audit->class_count;
}

/* Returns the fraction of the other examples in its cluster that have the same label. */
static double compute_cluster_agreement(const label_audit *audit, size_t row) {
    const float *label_counts = get_cluster_label_counts(audit, row);
    double cluster_size = 0;
    for (size_t label = 0; label < audit->class_count; label++)
        cluster_size += label_counts[label];
    return cluster_size > 1 ? (label_counts[lw_evaluation_set_get_label(audit->set, row)] - 1) /
                                  (cluster_size - 1)
                            : 0.5;
}

static lw_status write_audit_table(const label_audit *audit, const lw_context *context,
                                   lw_table *table, lw_error *error) {
    lw_evaluation_set set = audit->set;
    size_t class_count = audit->class_count;
    size_t row_count = set.example_indices.count;
    LW_OWNED double *confidences = lw_alloc_zeroed(row_count, sizeof *confidences);
    for (size_t row = 0; confidences && row < row_count; row++)
        confidences[row] =
            (1 - cluster_weight) *
                set.outputs[row * class_count + lw_evaluation_set_get_label(set, row)] +
            cluster_weight * compute_cluster_agreement(audit, row);
    LW_OWNED size_t *order = confidences ? lw_argsort_values(confidences, row_count) : NULL;
    lw_table_writer writer = {.table = table, .failed = !order};
    size_t misclassified_count = 0;
    size_t cluster_mismatch_count = 0; /* among those */
    for (size_t rank = 0; !writer.failed && rank < row_count; rank++) {
        size_t row = order[rank];
        const float *probabilities = set.outputs + row * class_count;
        size_t label = lw_evaluation_set_get_label(set, row);
        size_t predicted_class = lw_find_most_probable_class(class_count, probabilities);
        size_t majority_class =
            lw_find_most_probable_class(class_count, get_cluster_label_counts(audit, row));
        misclassified_count += predicted_class != label;
        cluster_mismatch_count += predicted_class != label && majority_class != label;
        lw_table_writer_begin_row(&writer);
        lw_table_writer_add_string(
            &writer, "id", lw_string_set_get(&set.examples->ids, set.example_indices.indices[row]));
        lw_table_writer_add_string(&writer, "label", lw_model_class_at(audit->model, label));
        lw_table_writer_add_string(&writer, "prediction",
                                   lw_model_class_at(audit->model, predicted_class));
        lw_table_writer_add_number(&writer, "", "doubt", 1 - confidences[row], 100);
        lw_table_writer_add_number(&writer, "", "p_label", probabilities[label], 100);
        lw_table_writer_add_number(&writer, "", "cluster", (double)audit->cluster_indices[row] + 1,
                                   1);
        lw_table_writer_add_string(&writer, "cluster_label",
                                   lw_model_class_at(audit->model, majority_class));
        lw_table_writer_add_number(&writer, "", "cluster_agreement",
                                   compute_cluster_agreement(audit, row), 100);
    }
    if (writer.failed)
        return lw_fail_out_of_memory(error);
    lw_log_note(
        context,
        "%zu of %zu labels disagree with their out-of-fold prediction, and %zu of those also with "
        "their cluster",
        misclassified_count, row_count, cluster_mismatch_count);
    return LW_OK;
}

/* These include the only curve of a class, whose label is likely to be mistyped. */
static lw_status log_unvalidated_examples(lw_evaluation_set set, const lw_context *context,
                                          lw_error *error) {
    LW_OWNED bool *is_validated = lw_alloc_zeroed(set.examples->count, sizeof *is_validated);
    if (!is_validated)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < set.example_indices.count; row++)
        is_validated[set.example_indices.indices[row]] = true;
    size_t unvalidated_count = 0;
    for (size_t i = 0; i < set.examples->count; i++)
        if (!is_validated[i] && unvalidated_count++ < MAX_NAMED_EXAMPLES)
            lw_log_note(context,
                        "'%s' could not be held out, so it is not listed: check its label manually",
                        lw_string_set_get(&set.examples->ids, i));
    if (unvalidated_count > MAX_NAMED_EXAMPLES)
        lw_log_note(context, "%zu curves in total are not listed", unvalidated_count);
    return LW_OK;
}

static lw_status cross_validate_classifier(const char *path, const lw_train_config *config,
                                           lw_training_result *result, lw_error *error) {
    lw_training_plan plan = {.validates_all_folds = true};
    LW_TRY(lw_resolve_candidates(config, NULL, &plan.candidates, error));
    LW_TRY(lw_check_training_options(config, &plan.candidates, error));
    if (config->warm_start_path || config->pretraining_path)
        return lw_fail(error, LW_BAD_CALL, "--from and --pretrain do not apply to audit");
    LW_TRY(lw_create_job_model(config, &result->model, error));
    lw_schema *schema = &result->model->inference.schema;
    LW_TRY(lw_read_training_examples(config, path, schema, &result->examples, error));
    if (schema->is_one_class)
        return lw_fail(error, LW_BAD_CALL,
                       "audit requires labels: name their column with --target");
    return lw_fit_model(config, &plan, result, error);
}

lw_status lw_audit_labels(const char *path, const lw_train_config *config, lw_table *table,
                          lw_error *error) {
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    LW_TRY(cross_validate_classifier(path, config, &result, error));
    const lw_validation_predictions *predictions = &result.validation_predictions;
    if (!predictions->example_indices.count)
        return lw_fail(
            error, LW_BAD_DATA,
            "audit requires at least 1 validation fold, but none of the %zu curves could be held "
            "out with --validation %g",
            result.examples.count, config->validation_fraction);
    LW_AUTO(free_audit)
    label_audit audit = {.model = result.model,
                         .set = {.examples = &result.examples,
                                 .example_indices = predictions->example_indices,
                                 .outputs = predictions->outputs},
                         .class_count = result.model->inference.schema.classes.count};
    LW_TRY(log_unvalidated_examples(audit.set, config->context, error));
    LW_TRY(cluster_examples(&audit, config->context, error));
    return write_audit_table(&audit, config->context, table, error);
}
