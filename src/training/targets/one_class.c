#include "training/targets/one_class.h"

#include "graph/operators.h"
#include "metrics/verdict_metrics.h"
#include "training/targets/class_target.h"
#include "training/validation_run.h"

enum { CONFORMING_CLASS, UNUSUAL_CLASS, CLASS_COUNT };

static const float sigmoid_gain = 8;

/* Gives every example the conforming class, and adds the class "unusual". */
static lw_status generate_targets(const lw_train_config *config, lw_schema *schema,
                                  lw_examples *examples, lw_error *error) {
    const char *ok_name = config->evaluation.ok_class_name;
    examples->labels = lw_alloc_zeroed(examples->count, sizeof *examples->labels);
    bool is_allocated =
        examples->labels && lw_set_string(&schema->target, "label") &&
        lw_string_set_add(&examples->classes, ok_name ? ok_name : "OK") == CONFORMING_CLASS &&
        lw_string_set_add(&examples->classes, "unusual") != LW_NONE;
    return is_allocated ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status record_false_rejects(lw_validation_run *run, lw_error *error) {
    LW_TRY(lw_validation_run_select_folds(
        run,
        (lw_fold_limits){.sufficient_example_count =
                             lw_one_class_target.sufficient_validation_count},
        error));
    lw_evaluation_set set = lw_validation_run_get_evaluation_set(run, NULL);
    LW_OWNED bool *passed = lw_alloc_zeroed(set.example_indices.count, sizeof *passed);
    if (!passed)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_validation_run_apply_input_checks(run, &set, passed, error));
    lw_json_set(
        &run->model->metadata.report, "false_rejects",
        lw_serialize_proportion(lw_compute_verdict_metrics(set, CONFORMING_CLASS).false_rejects));
    return LW_OK;
}

/* Fits the graph of `model` from its novelty detector, P(unusual) = sigmoid(8 * (novelty_score -
 * 1)), and records the out-of-fold false reject rate. */
static lw_status fit_model(const lw_train_config *config, const lw_fit_request *request,
                           lw_model *model, lw_error *error) {
    LW_AUTO(lw_validation_run_free) lw_validation_run run = {0};
    LW_TRY(
        lw_validation_run_init(&run, config, request, config->validation_fraction, model, error));
    if (!run.novelty_detector.node_count)
        return lw_fail(error, LW_BAD_DATA,
                       "one-class training requires at least 1 validation fold and --unusual > 0; "
                       "got %zu folds and --unusual %g",
                       run.folds.fold_count, config->novelty_fraction);
    lw_graph *graph = &model->inference.graph;
    size_t score_node =
        lw_graph_append_nodes(graph, &run.novelty_detector, run.novelty_detector.node_count);
    size_t logit_node =
        lw_graph_add_node(graph, (lw_node_spec){&lw_op_dense, {score_node}, {CLASS_COUNT}});
    lw_graph_add_node(graph, (lw_node_spec){&lw_op_softmax, {logit_node}});
    LW_TRY(lw_graph_check_status(graph, error));
    float *weights = lw_graph_get_tensor_data(graph, logit_node, LW_DENSE_WEIGHTS);
    float *biases = lw_graph_get_tensor_data(graph, logit_node, LW_DENSE_BIAS);
    weights[UNUSUAL_CLASS] = sigmoid_gain;
    biases[UNUSUAL_CLASS] = -sigmoid_gain;
    lw_json_set(&model->metadata.report, "unusual", json_real(config->novelty_fraction));
    LW_TRY(record_false_rejects(&run, error));
    if (!lw_set_string(&model->metadata.method, "nearest"))
        return lw_fail_out_of_memory(error);
    return lw_graph_pack_weights(graph, false, error);
}

const lw_target_type lw_one_class_target = {
    .has_classes = true,
    .sufficient_validation_count = LW_SUFFICIENT_CLASS_VALIDATION_COUNT,
    .generate_targets = generate_targets,
    .fit_model = fit_model,
};
