#include "station/core/comparison.h"

#include "data/series.h"
#include "readers/dataset.h"
#include "training/fingerprints.h"

bool lw_has_training_fingerprints(const lw_model *model) {
    return model->metadata.fingerprints && *model->metadata.fingerprints;
}

/* The windows of a series point into the samples of all series, which are in the grouping's order.
 */
static size_t find_series(const lw_examples *windows, const lw_grouping *grouping, size_t index) {
    size_t position =
        (size_t)(windows->curves[index].samples - windows->samples) / windows->channel_count;
    size_t series = 0;
    while (grouping->offsets[series + 1] <= position)
        series++;
    return series;
}

/* Sets `is_learned` for the grouping's examples or series that `model` was trained on. */
static lw_status mark_learned_examples(const lw_model *model, const lw_grouping *grouping,
                                       bool *is_learned, lw_error *error) {
    LW_AUTO(lw_examples_free) lw_examples examples = {0};
    bool is_series = model->inference.schema.kind == LW_INPUT_SERIES;
    LW_TRY(lw_examples_extract(&examples, grouping, &model->inference.schema, error));
    if (is_series)
        LW_TRY(lw_extract_windows(&examples, &model->inference.schema, false, error));
    LW_OWNED bool *is_fingerprinted = lw_alloc_zeroed(examples.count, sizeof *is_fingerprinted);
    size_t fingerprinted_count;
    LW_TRY(is_fingerprinted
               ? lw_find_fingerprinted_examples(model->metadata.fingerprints, &examples,
                                                is_fingerprinted, &fingerprinted_count, error)
               : lw_fail_out_of_memory(error));
    for (size_t i = 0; i < examples.count; i++)
        if (is_fingerprinted[i])
            is_learned[is_series ? find_series(&examples, grouping, i) : i] = true;
    return LW_OK;
}

static lw_status mark_learned_groups(const lw_grouping *grouping, const lw_column *group,
                                     const lw_string_set *training_groups, bool *is_learned,
                                     lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set learned_groups = {0};
    if (!lw_string_set_add_all(&learned_groups, training_groups))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < grouping->example_count; i++) {
        lw_short_string name = lw_format_cell(group, lw_grouping_get_rows(grouping, i)[0]);
        if (is_learned[i] && lw_string_set_add(&learned_groups, name.text) == LW_NONE)
            return lw_fail_out_of_memory(error);
    }
    for (size_t i = 0; i < grouping->example_count; i++) {
        lw_short_string name = lw_format_cell(group, lw_grouping_get_rows(grouping, i)[0]);
        is_learned[i] |= *name.text && lw_string_set_find(&learned_groups, name.text) != LW_NONE;
    }
    return LW_OK;
}

lw_status lw_remove_learned_examples(lw_table *test_table, const lw_schema *roles,
                                     const lw_model *const models[2],
                                     const lw_string_set *training_groups, lw_error *error) {
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    const lw_attachment attachment = {.name = "the test set", .table = test_table};
    lw_read_config read_config = lw_resolve_read_config(NULL);
    read_config.attachments = &attachment;
    read_config.attachment_count = 1;
    LW_TRY(lw_dataset_read(&dataset, attachment.name, roles, &models[0]->inference.schema,
                           &read_config, NULL, error));
    const lw_grouping *grouping = &dataset.grouping;
    LW_OWNED bool *is_learned = lw_alloc_zeroed(grouping->example_count, sizeof *is_learned);
    LW_OWNED bool *is_kept = lw_alloc_zeroed(test_table->row_count, sizeof *is_kept);
    if (!is_learned || !is_kept)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < 2; i++)
        LW_TRY(mark_learned_examples(models[i], grouping, is_learned, error));
    const lw_column *group = roles->group && roles->kind != LW_INPUT_SERIES
                                 ? lw_table_find_column(&dataset.table, roles->group)
                                 : NULL;
    if (group)
        LW_TRY(mark_learned_groups(grouping, group, training_groups, is_learned, error));
    for (size_t i = 0; i < grouping->example_count; i++)
        for (size_t step = 0; step < lw_grouping_get_row_count(grouping, i); step++)
            is_kept[lw_grouping_get_rows(grouping, i)[step]] = !is_learned[i];
    return lw_table_filter_rows(test_table, is_kept) ? LW_OK : lw_fail_out_of_memory(error);
}
