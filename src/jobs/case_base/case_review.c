#include "jobs/case_base/case_review.h"

#include "base/statistics.h"
#include "cases/case_analysis.h"
#include "cases/codebook.h"
#include "data/classes.h"
#include "data/groups.h"
#include "jobs/case_base/retrieve_config.h"

#include <xxhash.h>

enum { MAX_REPORTED_COUNT = 20 };

/* Writes for each case the index of its value in a column to `value_indices`, and the number of
 * indices to `value_count`. The last index stands for a missing value. */
static lw_status encode_case_column(const lw_case_base *case_base, const char *column_name,
                                    size_t *value_indices, size_t *value_count, lw_error *error) {
    const lw_column *column;
    LW_AUTO(lw_string_set_free) lw_string_set values = {0};
    LW_TRY(lw_table_require_column(&case_base->table, column_name, &column, error));
    LW_OWNED size_t *string_values = lw_alloc_zeroed(column->strings.count, sizeof *string_values);
    if (!string_values)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_assign_classes(&case_base->table, column, &values, string_values, error));
    for (size_t i = 0; i < case_base->case_count; i++) {
        size_t string_index = lw_cell_get_string_index(column->cells[case_base->row_indices[i]]);
        size_t value_index = string_index == LW_NONE ? LW_NONE : string_values[string_index];
        value_indices[i] = value_index == LW_NONE ? values.count : value_index;
    }
    *value_count = values.count + 1;
    return LW_OK;
}

/* Ranks the attributes by their effect size on the class or, if the classes are only clusters and
 * there is a codebook, on the design code. */
static lw_status record_attribute_ranking(lw_model *model, lw_error *error) {
    const lw_case_base *case_base = model->inference.case_base;
    const lw_schema *schema = &model->inference.schema;
    LW_OWNED size_t *codes = lw_alloc_zeroed(case_base->case_count, sizeof *codes);
    LW_OWNED double *negated_effects = lw_alloc_zeroed(schema->input_count, sizeof(double));
    if (!codes || !negated_effects)
        return lw_fail_out_of_memory(error);
    const size_t *designs = case_base->class_indices;
    size_t design_count = schema->classes.count;
    if (case_base->codebook && model->metadata.is_clustered) {
        LW_TRY(encode_case_column(case_base, lw_codebook_get_code_column(case_base->codebook),
                                  codes, &design_count, error));
        designs = codes;
    }
    for (size_t i = 0; i < schema->input_count; i++)
        negated_effects[i] =
            -lw_compute_attribute_effect_size(case_base, schema, i, designs, design_count);
    LW_OWNED size_t *order = lw_argsort_values(negated_effects, schema->input_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    json_t *attributes = json_array();
    for (size_t i = 0; i < schema->input_count; i++)
        lw_json_append(&attributes, json_pack("{ss sf}", "name", schema->inputs[order[i]].name,
                                              "bearing", 0 - negated_effects[order[i]]));
    lw_json_set(&model->metadata.report, "attributes", attributes);
    return LW_OK;
}

static lw_short_string format_case_id(const lw_case_base *case_base, size_t case_index) {
    return lw_format_cell(case_base->table.columns, case_base->row_indices[case_index]);
}

static lw_status review_duplicates(lw_model *model, bool merges_duplicates, lw_error *error) {
    lw_case_base *case_base = model->inference.case_base;
    lw_schema *schema = &model->inference.schema;
    LW_OWNED size_t *originals = lw_alloc_zeroed(case_base->case_count, sizeof *originals);
    LW_OWNED bool *is_row_kept = lw_alloc_zeroed(case_base->case_count, sizeof *is_row_kept);
    if (!originals || !is_row_kept)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_find_duplicate_cases(case_base, schema, originals, error));
    json_t *duplicates = json_array();
    size_t duplicate_count = 0;
    size_t redundant_count = 0;
    for (size_t i = 0; i < case_base->case_count; i++) {
        bool is_duplicate = originals[i] != LW_NONE;
        bool is_redundant = is_duplicate && lw_is_same_design(case_base, schema, i, originals[i]);
        is_row_kept[case_base->row_indices[i]] = !is_redundant;
        redundant_count += is_redundant;
        if (is_duplicate && duplicate_count++ < MAX_REPORTED_COUNT)
            lw_json_append(&duplicates,
                           json_pack("{ss ss ss}", "id", format_case_id(case_base, i).text,
                                     "repeats", format_case_id(case_base, originals[i]).text,
                                     "design", is_redundant ? "the same" : "differs"));
    }
    lw_json_set(&model->metadata.report, "repeats",
                json_pack("{so so sb so}", "count", lw_json_create_size(duplicate_count),
                          "same_design", lw_json_create_size(redundant_count), "merged",
                          merges_duplicates, "cases", duplicates));
    if (!merges_duplicates || !redundant_count)
        return LW_OK;
    if (!lw_table_filter_rows(&case_base->table, is_row_kept))
        return lw_fail_out_of_memory(error);
    return lw_case_base_build_index(case_base, schema, error);
}

lw_status lw_review_case_base(const lw_train_config *config, lw_model *model, lw_error *error) {
    const lw_retrieve_config *job_config = config->job_config;
    LW_TRY(record_attribute_ranking(model, error));
    LW_TRY(review_duplicates(model, job_config->merges_duplicates, error));
    const lw_schema *schema = &model->inference.schema;
    const size_t *class_offsets = model->inference.case_base->class_offsets;
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].min == schema->inputs[i].max)
            lw_log_note(config->context,
                        "the attribute '%s' is the same in every case, so it has no effect",
                        schema->inputs[i].name);
    for (size_t label = 0; label < lw_min(schema->classes.count, MAX_REPORTED_COUNT); label++)
        if (class_offsets[label + 1] - class_offsets[label] == 1)
            lw_log_note(config->context,
                        "the class '%s' has one case, which can be retrieved but not validated",
                        lw_string_set_get(&schema->classes, label));
    return LW_OK;
}

lw_status lw_find_case_groups(const lw_inference_model *model, size_t **groups, lw_error *error) {
    const lw_case_base *case_base = model->case_base;
    size_t case_count = case_base->case_count;
    LW_OWNED lw_example_key *keys = lw_alloc_zeroed(case_count, sizeof *keys);
    *groups = model->schema.group ? lw_alloc_zeroed(case_count, sizeof **groups) : NULL;
    if (!keys || (model->schema.group && !*groups))
        return lw_fail_out_of_memory(error);
    size_t group_count;
    if (*groups)
        LW_TRY(encode_case_column(case_base, model->schema.group, *groups, &group_count, error));
    for (size_t i = 0; i < case_count; i++) {
        keys[i].target = (double)case_base->class_indices[i];
        for (size_t attribute = 0; attribute < model->schema.input_count; attribute++)
            keys[i].input_hash =
                XXH3_64bits_withSeed(&case_base->values[attribute * case_count + i],
                                     sizeof *case_base->values, keys[i].input_hash);
    }
    size_t duplicate_count;
    return lw_group_duplicates(keys, case_count, true, groups, &duplicate_count, error);
}
