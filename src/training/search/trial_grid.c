#include "training/search/trial_grid.h"

#include "base/memory.h"
#include "base/random_streams.h"
#include "base/string_set.h"
#include "data/table.h"

#include <math.h>

static size_t count_values(const char *values) {
    size_t value_count = 1;
    for (; *values; values++)
        value_count += *values == ',';
    return value_count;
}

/* The commas separate search values, so the items of an integer list are separated by 'x'. */
static lw_short_string get_search_value(const lw_option_spec *spec, const char *values,
                                        size_t index) {
    lw_short_string value;
    for (; index; index--)
        values = strchr(values, ',') + 1;
    values += strspn(values, " ");
    lw_format_string(value.text, sizeof value.text, "%.*s", (int)strcspn(values, ","), values);
    for (char *cursor = value.text; spec->type == LW_OPTION_INTEGER_LIST && *cursor; cursor++)
        *cursor = (char)(*cursor == 'x' ? ',' : *cursor);
    return value;
}

/* A comma is part of the value of an option that reads the data, and of any string but --method. */
static bool accepts_value_list(const lw_option_spec *spec) {
    if (spec->type == LW_OPTION_STRING)
        return spec->requirements & LW_NEEDS_METHOD;
    return spec->type != LW_OPTION_FLAG && !(spec->info.uses & LW_FOR_INSPECT);
}

lw_status lw_set_search_values(lw_options *options, const lw_option_spec *spec, const char *values,
                               lw_error *error) {
    if (!accepts_value_list(spec))
        return lw_options_set_value(options, spec, values, error);
    size_t value_count = count_values(values);
    if (value_count > 1 && (spec->flags & LW_OPTION_NOT_TUNABLE))
        return lw_fail(error, LW_BAD_CALL,
                       "--%s is not a hyperparameter: expected one value, got '%s'",
                       spec->info.name, values);
    for (size_t i = value_count; i--;)
        LW_TRY(lw_options_set_value(options, spec, get_search_value(spec, values, i).text, error));
    lw_option_entry *entry =
        &options->entries[lw_options_find_entry(options, spec->info.name) - options->entries];
    return value_count == 1 || lw_set_string(&entry->search_values, values)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}

static lw_status find_axes(const lw_options *options, lw_trial_grid *grid, lw_error *error) {
    for (size_t i = 0; options && i < options->entry_count; i++) {
        if (!options->entries[i].search_values)
            continue;
        if (grid->axis_count == LW_MAX_SEARCH_AXES)
            return lw_fail(error, LW_BAD_CALL,
                           "cannot search --%s: at most %d options may have several values",
                           options->entries[i].name, LW_MAX_SEARCH_AXES);
        grid->axes[grid->axis_count++] = &options->entries[i];
    }
    if (grid->axis_count)
        return LW_OK;
    return lw_fail(error, LW_BAD_CALL,
                   "tune expects at least 1 option with several values, such as --units 16,32,64; "
                   "got none");
}

lw_status lw_trial_grid_init(const lw_options *options, size_t max_trial_count, lw_trial_grid *grid,
                             lw_error *error) {
    LW_TRY(find_axes(options, grid, error));
    double combination_count = 1;
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        combination_count *= (double)count_values(grid->axes[axis]->search_values);
    double trial_count = fmin(combination_count, (double)max_trial_count);
    if (trial_count > LW_MAX_TRIALS)
        return lw_fail(error, LW_BAD_CALL,
                       "expected at most %d combinations, got %.0f; sample some with --trials",
                       LW_MAX_TRIALS, combination_count);
    grid->value_indices = lw_alloc_zeroed((size_t)trial_count, sizeof *grid->value_indices);
    if (!grid->value_indices)
        return lw_fail_out_of_memory(error);
    LW_AUTO(lw_string_set_free) lw_string_set distinct = {0};
    lw_random random = lw_create_random(lw_options_get_context(options), LW_STREAM_SUBSAMPLE);
    while (grid->trial_count < (size_t)trial_count) {
        size_t *indices = grid->value_indices[grid->trial_count];
        for (size_t axis = grid->axis_count, quotient = grid->trial_count; axis--;) {
            size_t value_count = count_values(grid->axes[axis]->search_values);
            indices[axis] = trial_count < combination_count
                                ? lw_random_draw_index(&random, value_count)
                                : quotient % value_count;
            quotient /= value_count;
        }
        if (lw_string_set_add_bytes(&distinct, (const char *)indices,
                                    sizeof *grid->value_indices) == LW_NONE)
            return lw_fail_out_of_memory(error);
        grid->trial_count = distinct.count;
    }
    return LW_OK;
}

lw_status lw_trial_grid_apply_trial(const lw_trial_grid *grid, size_t trial_index,
                                    lw_options *options, lw_error *error) {
    for (size_t i = 0; i < grid->axis_count; i++) {
        const lw_option_entry *axis = grid->axes[i];
        size_t index = grid->value_indices[trial_index][i];
        if (index == LW_NONE)
            lw_options_remove(options, axis->spec);
        else
            LW_TRY(lw_options_set_value(
                options, axis->spec, get_search_value(axis->spec, axis->search_values, index).text,
                error));
    }
    return LW_OK;
}

void lw_trial_grid_mark_unused_axes(lw_trial_grid *grid, size_t trial_index,
                                    const lw_options *options) {
    for (size_t i = 0; i < grid->axis_count; i++)
        if (!lw_options_find_entry(options, grid->axes[i]->name))
            grid->value_indices[trial_index][i] = LW_NONE;
}

lw_status lw_trial_grid_remove_duplicates(lw_trial_grid *grid, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set distinct = {0};
    for (size_t trial = 0; trial < grid->trial_count; trial++) {
        size_t index = lw_string_set_add_bytes(&distinct, (const char *)grid->value_indices[trial],
                                               sizeof *grid->value_indices);
        if (index == LW_NONE)
            return lw_fail_out_of_memory(error);
        memmove(grid->value_indices[index], grid->value_indices[trial],
                sizeof *grid->value_indices);
    }
    grid->trial_count = distinct.count;
    return LW_OK;
}

void lw_trial_grid_format_trial(const lw_trial_grid *grid, size_t trial_index, lw_buffer *buffer) {
    for (size_t i = 0; i < grid->axis_count; i++) {
        const lw_option_entry *axis = grid->axes[i];
        size_t index = grid->value_indices[trial_index][i];
        if (index != LW_NONE)
            lw_buffer_append_format(buffer, "%s--%s %s", buffer->length ? " " : "", axis->name,
                                    get_search_value(axis->spec, axis->search_values, index).text);
    }
}

void lw_trial_grid_free(lw_trial_grid *grid) {
    lw_free_pointer(&grid->value_indices);
}
