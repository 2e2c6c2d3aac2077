#include "assembly/selective_assembly.h"

#include "assembly/assignment.h"
#include "assembly/stock.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "data/table_writer.h"
#include "model/note.h"
#include "prediction/output_kind.h"

#include <string.h>

static const lw_option_spec specs[] = {
    {.info = {"stock", "FILE",
              "the available parts: one size per row, with an optional id and count", LW_FOR_MATCH},
     .field_offset = offsetof(lw_assembly_config, stock_path)}};
static const lw_option_subgroup subgroups[] = {
    {&lw_prediction_options, offsetof(lw_assembly_config, prediction)}};
const lw_option_group lw_assembly_options = {
    .config_size = sizeof(lw_assembly_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};

/* The width of the central 90% of a normal distribution, in standard deviations. */
static const double default_tolerance_ratio = 3.29;

/* Its arrays and `problem` have one entry per predicted assembly. */
typedef struct {
    const lw_model *model;
    lw_prediction_batch batch;
    lw_stock stock;
    lw_assignment_problem problem;
    double rmse; /* the standard deviation of the error for an input with no missing values */
    double *required_sizes;
    double *standard_deviations;
    bool *is_uncertain;   /* its verdict is `unsure`, so the error model does not apply */
    size_t *size_indices; /* the optimal assignment */
} assembly_plan;

static void free_plan(assembly_plan *plan) {
    lw_prediction_batch_free(&plan->batch);
    lw_stock_free(&plan->stock);
    free(plan->required_sizes);
    free(plan->standard_deviations);
    free(plan->is_uncertain);
    free(plan->size_indices);
}

/* Returns the index of the stock size nearest to `size`, or LW_NONE. Skips `excluded_index` and,
 * unless `part_counts` is NULL, the sizes with no parts. */
static size_t find_nearest_size(const lw_assignment_problem *problem, const size_t *part_counts,
                                double size, size_t excluded_index) {
    const double *sizes = problem->stock_sizes;
    size_t upper = lw_find_size_lower_bound(problem, size);
    size_t lower_end = upper;
    while (upper < problem->size_count &&
           ((part_counts && !part_counts[upper]) || upper == excluded_index))
        upper++;
    while (lower_end &&
           ((part_counts && !part_counts[lower_end - 1]) || lower_end - 1 == excluded_index))
        lower_end--;
    if (lower_end &&
        (upper == problem->size_count || size - sizes[lower_end - 1] <= sizes[upper] - size))
        return lower_end - 1;
    return upper < problem->size_count ? upper : LW_NONE;
}

/* Describes an assignment by its expected fits and, if all targets are known, its actual fits. */
static json_t *evaluate_strategy(const assembly_plan *plan, const char *name,
                                 const size_t *size_indices) {
    const lw_assignment_problem *problem = &plan->problem;
    const double *targets = plan->batch.examples.targets;
    double expected_fits = 0;
    double actual_fits = targets ? 0 : NAN;
    for (size_t i = 0; i < problem->assembly_count; i++) {
        double target = targets ? targets[plan->batch.predicted_indices.indices[i]] : NAN;
        double size = size_indices[i] == LW_NONE ? NAN : problem->stock_sizes[size_indices[i]];
        expected_fits +=
            isnan(size) || plan->is_uncertain[i] ? 0 : lw_compute_fit_probability(problem, i, size);
        actual_fits += isnan(target)
                           ? NAN
                           : (double)(fabs(size - target) <= problem->tolerance / 2 * (1 + 1e-9));
    }
    return json_pack("{ss sf so}", "way", name, "expected", expected_fits, "fits",
                     lw_json_create_number(actual_fits));
}

/* Compares the optimal assignment with two baselines: greedy, and one nominal size for all. */
static json_t *compare_strategies(const assembly_plan *plan) {
    const lw_assignment_problem *problem = &plan->problem;
    LW_OWNED size_t *size_indices = lw_alloc_zeroed(problem->assembly_count, sizeof *size_indices);
    LW_OWNED size_t *remaining_counts =
        lw_alloc_zeroed(problem->size_count, sizeof *remaining_counts);
    if (!size_indices || !remaining_counts)
        return NULL;
    json_t *strategies =
        json_pack("[o]", evaluate_strategy(plan, "the whole batch at once", plan->size_indices));
    for (size_t i = 0; i < problem->size_count; i++)
        remaining_counts[i] = problem->part_counts[i];
    double mean_size = 0;
    for (size_t i = 0; i < problem->assembly_count; i++) {
        mean_size += plan->required_sizes[i] / (double)problem->assembly_count;
        size_indices[i] =
            find_nearest_size(problem, remaining_counts, plan->required_sizes[i], LW_NONE);
        if (size_indices[i] != LW_NONE)
            remaining_counts[size_indices[i]]--;
    }
    lw_json_append(&strategies, evaluate_strategy(plan, "the nearest part in turn", size_indices));
    size_t nominal_index = find_nearest_size(problem, NULL, mean_size, LW_NONE);
    for (size_t i = 0; i < problem->assembly_count; i++)
        size_indices[i] = nominal_index;
    lw_json_append(&strategies, evaluate_strategy(plan, "always the nominal size", size_indices));
    return strategies;
}

static json_t *describe_size_count(double size, size_t part_count) {
    return json_pack("{sf so}", "size", size, "count", lw_json_create_size(part_count));
}

/* Returns the least spacing of the stock sizes, or 0 unless it is 0.25 to 1 times the tolerance. */
static double find_stock_increment(const lw_assignment_problem *problem) {
    double increment = INFINITY;
    for (size_t i = 1; i < problem->size_count; i++)
        increment = fmin(increment, problem->stock_sizes[i] - problem->stock_sizes[i - 1]);
    return increment >= problem->tolerance / 4 && increment <= problem->tolerance * 1.001
               ? increment
               : 0;
}

/* Rounds `size` to the stock's `increment` or, if that is 0, to the largest power of 10 that is at
 * most half the tolerance. */
static double round_order_size(const lw_assignment_problem *problem, double increment,
                               double size) {
    double origin =
        increment > 0 ? problem->stock_sizes[find_nearest_size(problem, NULL, size, LW_NONE)] : 0;
    double step = increment > 0 ? increment : pow(10, floor(log10(problem->tolerance / 2)));
    return lw_round_to_scale(origin + step * round((size - origin) / step), step);
}

/* Lists the parts to order for the unassigned assemblies, by ascending size. */
static json_t *list_order_sizes(const assembly_plan *plan) {
    const lw_assignment_problem *problem = &plan->problem;
    double increment = find_stock_increment(problem);
    LW_OWNED double *sizes = lw_alloc_zeroed(problem->assembly_count, sizeof *sizes);
    if (!sizes)
        return NULL;
    size_t part_count = 0;
    for (size_t i = 0; i < problem->assembly_count; i++)
        if (plan->size_indices[i] == LW_NONE)
            sizes[part_count++] = round_order_size(problem, increment, plan->required_sizes[i]);
    if (part_count)
        lw_compute_quantile(sizes, part_count, 1); /* sorts them */
    json_t *orders = json_array();
    for (size_t first = 0, end = 0; first < part_count; first = end) {
        while (end < part_count && sizes[end] == sizes[first])
            end++;
        lw_json_append(&orders, describe_size_count(sizes[first], end - first));
    }
    return orders;
}

/* Lists the sizes in stock that are feasible for no assembly. */
static json_t *list_unusable_sizes(const lw_assignment_problem *problem) {
    /* A difference array: its prefix sum is the number of assemblies for which a size is feasible.
     */
    LW_OWNED long *differences = lw_alloc_zeroed(problem->size_count + 1, sizeof *differences);
    if (!differences)
        return NULL;
    for (size_t i = 0; i < problem->assembly_count; i++) {
        size_t first_index;
        size_t end_index;
        lw_find_feasible_sizes(problem, i, &first_index, &end_index);
        differences[first_index]++;
        differences[end_index]--;
    }
    json_t *sizes = json_array();
    long assembly_count = 0;
    for (size_t i = 0; i < problem->size_count; i++) {
        assembly_count += differences[i];
        if (!assembly_count && problem->part_counts[i])
            lw_json_append(&sizes,
                           describe_size_count(problem->stock_sizes[i], problem->part_counts[i]));
    }
    return sizes;
}

/* `assembly_index` is LW_NONE for an assembly that was not predicted. */
static void write_pick_columns(lw_table_writer *writer, const assembly_plan *plan,
                               size_t assembly_index, const char *part_id) {
    const lw_assignment_problem *problem = &plan->problem;
    double required_size = NAN;
    double size = NAN;
    double probability = NAN;
    double alternative_size = NAN;
    double alternative_probability = NAN;
    if (assembly_index != LW_NONE) {
        size_t size_index = plan->size_indices[assembly_index];
        required_size = plan->required_sizes[assembly_index];
        if (size_index != LW_NONE) {
            size = problem->stock_sizes[size_index];
            probability = lw_compute_fit_probability(problem, assembly_index, size);
        }
        size_t alternative_index =
            find_nearest_size(problem, problem->part_counts, required_size, size_index);
        if (alternative_index != LW_NONE) {
            alternative_size = problem->stock_sizes[alternative_index];
            alternative_probability =
                lw_compute_fit_probability(problem, assembly_index, alternative_size);
        }
        if (alternative_probability < LW_MIN_FIT_PROBABILITY)
            alternative_size = alternative_probability = NAN;
        if (plan->is_uncertain[assembly_index])
            probability = alternative_probability = NAN;
    }
    double size_scale = plan->model->inference.scale.factor / 1000;
    double prediction_scale = 1e4 * plan->rmse; /* omits digits far below the model's error */
    lw_table_writer_add_number(writer, "", "prediction", required_size, prediction_scale);
    lw_table_writer_add_string(writer, "part", part_id);
    lw_table_writer_add_number(writer, "", "size", size, size_scale);
    lw_table_writer_add_number(writer, "", "miss", size - required_size, prediction_scale);
    lw_table_writer_add_number(writer, "", "chance", probability, 100);
    lw_table_writer_add_number(writer, "", "next_size", alternative_size, size_scale);
    lw_table_writer_add_number(writer, "", "next_chance", alternative_probability, 100);
}

/* Removes the assigned parts from the stock first, so that each alternative is still available. */
static lw_status write_pick_list(assembly_plan *plan, lw_table *table, lw_error *error) {
    const lw_examples *examples = &plan->batch.examples;
    LW_AUTO(lw_string_set_free) lw_string_set part_ids = {0};
    for (size_t i = 0; i < plan->problem.assembly_count; i++) {
        size_t size_index = plan->size_indices[i];
        lw_short_string id = size_index == LW_NONE ? (lw_short_string){""}
                                                   : lw_stock_take_part(&plan->stock, size_index);
        if (!lw_string_set_append(&part_ids, id.text, strlen(id.text)))
            return lw_fail_out_of_memory(error);
    }
    lw_table_writer writer = {.table = table};
    for (size_t i = 0, assembly_index = 0; !writer.failed && i < examples->count; i++) {
        lw_diagnostics diagnostics;
        double values[LW_VALUES_PER_OUTPUT];
        lw_prediction_batch_postprocess(plan->model, &plan->batch, i, assembly_index, &diagnostics,
                                        values);
        bool is_predicted = diagnostics.validity != LW_INVALID;
        if (is_predicted && plan->size_indices[assembly_index] == LW_NONE)
            lw_diagnostics_add_message(&diagnostics, diagnostics.validity,
                                       "no part is left that could fit");
        lw_table_writer_begin_row(&writer);
        lw_table_writer_add_string(&writer, "id", lw_string_set_get(&examples->ids, i));
        write_pick_columns(&writer, plan, is_predicted ? assembly_index : LW_NONE,
                           is_predicted ? lw_string_set_get(&part_ids, assembly_index) : NULL);
        lw_table_writer_add_string(&writer, "verdict",
                                   diagnostics.validity == LW_VALID ? "" : "unsure");
        lw_note note;
        lw_table_writer_add_string(
            &writer, "note", lw_format_note(&plan->model->inference.schema, &diagnostics, &note));
        assembly_index += is_predicted;
    }
    return writer.failed ? lw_fail_out_of_memory(error) : LW_OK;
}

/* Fills plan->problem from the predictions and the stock. `tolerance` is NAN for the default. */
static lw_status build_problem(assembly_plan *plan, double tolerance, const lw_context *context,
                               lw_error *error) {
    const lw_target_scale *scale = &plan->model->inference.scale;
    const lw_prediction_batch *batch = &plan->batch;
    size_t assembly_count = batch->predicted_indices.count;
    plan->required_sizes = lw_alloc_zeroed(assembly_count, sizeof *plan->required_sizes);
    plan->standard_deviations = lw_alloc_zeroed(assembly_count, sizeof *plan->standard_deviations);
    plan->is_uncertain = lw_alloc_zeroed(assembly_count, sizeof *plan->is_uncertain);
    plan->size_indices = lw_alloc_zeroed(assembly_count, sizeof *plan->size_indices);
    if (!plan->required_sizes || !plan->standard_deviations || !plan->is_uncertain ||
        !plan->size_indices)
        return lw_fail_out_of_memory(error);
    plan->rmse = fmax(plan->model->metadata.validation_rmse, 1e-6 * scale->factor);
    for (size_t i = 0; i < assembly_count; i++) {
        lw_diagnostics diagnostics;
        double values[LW_VALUES_PER_OUTPUT];
        lw_prediction_batch_postprocess(plan->model, batch, batch->predicted_indices.indices[i], i,
                                        &diagnostics, values);
        plan->is_uncertain[i] = diagnostics.validity != LW_VALID;
        plan->required_sizes[i] =
            scale->offset + scale->factor * (double)*lw_prediction_batch_get_output(batch, i);
        plan->standard_deviations[i] = sqrt(plan->rmse * plan->rmse + diagnostics.added_variance);
    }
    if (isnan(tolerance)) {
        tolerance = default_tolerance_ratio * plan->rmse;
        lw_log_note(
            context,
            "with no --tolerance, a part fits within %.3g of the required size, which covers "
            "90%% of the model's errors",
            tolerance / 2);
    }
    if (erf(tolerance / 2 * M_SQRT1_2 / plan->rmse) < LW_MIN_FIT_PROBABILITY)
        return lw_fail(
            error, LW_BAD_DATA,
            "--tolerance %g is too small for the model's RMSE of %.3g: no part has a fit "
            "probability of at least 1%%",
            tolerance, plan->rmse);
    plan->problem = (lw_assignment_problem){.assembly_count = assembly_count,
                                            .required_sizes = plan->required_sizes,
                                            .standard_deviations = plan->standard_deviations,
                                            .size_count = plan->stock.size_count,
                                            .stock_sizes = plan->stock.sizes,
                                            .part_counts = plan->stock.part_counts,
                                            .tolerance = tolerance};
    return LW_OK;
}

static json_t *describe_plan(const assembly_plan *plan) {
    size_t assigned_count = 0;
    for (size_t i = 0; i < plan->problem.assembly_count; i++)
        assigned_count += plan->size_indices[i] != LW_NONE;
    return json_pack(
        "{ss so so so so sf sf so so so}", "target", plan->model->inference.schema.target,
        "assemblies", lw_json_create_size(plan->batch.examples.count), "matched",
        lw_json_create_size(assigned_count), "unjudged",
        lw_json_create_size(plan->batch.unpredicted_count), "parts",
        lw_json_create_size(plan->stock.part_count), "tolerance", plan->problem.tolerance,
        "deviation", plan->rmse, "ways", compare_strategies(plan), "order", list_order_sizes(plan),
        "useless", list_unusable_sizes(&plan->problem));
}

lw_status lw_assign_parts(const lw_model *model, const char *path, const lw_assembly_config *config,
                          const lw_context *context, lw_assembly_result *result, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    if (!config->stock_path)
        return lw_fail(error, LW_BAD_CALL, "match requires --stock, the file of available parts");
    if (lw_get_output_kind(schema) != LW_OUTPUT_VALUE)
        return lw_fail(error, LW_BAD_DATA,
                       "match requires a model that predicts a size: expected the job 'match' or "
                       "'measure', got '%s'",
                       model->job);
    if (!model->inference.scale.half_widths)
        return lw_fail(error, LW_BAD_DATA,
                       "the model was not validated, so fit probabilities are unknown; train it "
                       "with --validation above 0");
    LW_AUTO(free_plan) assembly_plan plan = {.model = model};
    LW_TRY(lw_stock_read(config->stock_path, schema->target, &config->read_config, context,
                         &plan.stock, error));
    if (!plan.stock.part_count)
        lw_log_note(context, "the stock is empty: %s lists no parts", config->stock_path);
    lw_prediction_source source = {
        .path = path, .read_config = config->read_config, .target_policy = LW_TARGETS_OPTIONAL};
    LW_TRY(lw_predict_dataset(model, &source, &config->prediction, context, &plan.batch, error));
    LW_TRY(build_problem(&plan, config->tolerance, context, error));
    LW_TRY(lw_solve_assignment(&plan.problem, context, plan.size_indices, error));
    result->document = describe_plan(&plan); /* before the pick list depletes the stock */
    result->unpredicted_count = plan.batch.unpredicted_count;
    LW_TRY(write_pick_list(&plan, &result->picks, error));
    lw_json_set(&result->document, "picks", lw_table_to_json(&result->picks));
    return LW_OK;
}

void lw_assembly_result_free(lw_assembly_result *result) {
    lw_table_free(&result->picks);
    json_decref(result->document);
}
