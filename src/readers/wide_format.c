#include "readers/wide_format.h"

#include "base/memory.h"
#include "base/number.h"
#include "readers/common.h"

/* Fewer numbered columns are more likely sensors than samples. */
enum { MIN_SAMPLE_COUNT = 16 };

/* The destination of one column of the wide table. */
typedef struct {
    size_t channel; /* LW_NONE if the column is not a sample */
    size_t step;
    size_t long_column_index;
} column_mapping;

typedef struct {
    const lw_table *wide;
    lw_string_set channel_names;
    column_mapping *mappings; /* one per column of `wide` */
    size_t label_index;       /* the column that is the label by position, or LW_NONE */
} reshape_plan;

static void free_plan(reshape_plan *plan) {
    lw_string_set_free(&plan->channel_names);
    lw_free_pointer(&plan->mappings);
}

/* Parses the number that ends `name`. Returns the length of the stem before it, or LW_NONE. */
static size_t split_numbered_name(const char *name, double *number) {
    size_t end = strlen(name);
    end -= end && strchr("])", name[end - 1]);
    size_t start = end;
    while (start && strchr("0123456789.", name[start - 1]))
        start--;
    start += name[start] == '.';
    if (start >= end || !lw_number_parse(name + start, end - start, '.', number))
        return LW_NONE;
    while (start && strchr("_-.[( ", name[start - 1]))
        start--;
    return start;
}

typedef struct {
    size_t sample_count;
    double last_number;
} channel_extent;

/* Sets the channel and the step of each mapping. Returns false if out of memory. */
static bool assign_channels(reshape_plan *plan, const lw_schema *roles, size_t min_sample_count) {
    const lw_table *wide = plan->wide;
    LW_OWNED channel_extent *extents = lw_alloc_zeroed(wide->column_count, sizeof *extents);
    if (!extents)
        return false;
    for (size_t i = 0; i < wide->column_count; i++) {
        const lw_column *column = &wide->columns[i];
        double number;
        size_t stem_length = split_numbered_name(column->name, &number);
        plan->mappings[i].channel = LW_NONE;
        if (stem_length == LW_NONE || column->is_string_typed || i == plan->label_index ||
            (roles->target && lw_is_same_name(roles->target, column->name)))
            continue;
        bool is_unnamed = !stem_length || lw_matches_keyword(column->name, stem_length, "column");
        size_t channel =
            is_unnamed ? lw_string_set_add(&plan->channel_names, "value")
                       : lw_string_set_add_bytes(&plan->channel_names, column->name, stem_length);
        if (channel == LW_NONE)
            return false;
        channel_extent *extent = &extents[channel];
        if (extent->sample_count && number <= extent->last_number)
            continue;
        extent->last_number = number;
        plan->mappings[i] = (column_mapping){.channel = channel, .step = extent->sample_count++};
    }
    for (column_mapping *mapping = plan->mappings; mapping < plan->mappings + wide->column_count;
         mapping++)
        if (mapping->channel != LW_NONE &&
            extents[mapping->channel].sample_count < min_sample_count)
            mapping->channel = LW_NONE;
    return true;
}

/* Adds the columns of the long table, starting with an id unless `has_id`, and sets each mapping's
 * long_column_index. Returns false if out of memory. */
static bool add_long_columns(const reshape_plan *plan, bool has_id, lw_table *table) {
    const char *id_name = lw_table_find_column(plan->wide, "id") ? "row number" : "id";
    if (!has_id && !lw_add_implicit_column(table, id_name, LW_SOURCE_IMPLICIT_ID))
        return false;
    for (size_t i = 0; i < plan->wide->column_count; i++) {
        const lw_column *source = &plan->wide->columns[i];
        column_mapping *mapping = &plan->mappings[i];
        bool is_sample = mapping->channel != LW_NONE;
        bool is_label = i == plan->label_index;
        const char *name = is_sample  ? lw_string_set_get(&plan->channel_names, mapping->channel)
                           : is_label ? "label"
                                      : source->name;
        lw_column *destination = is_sample && mapping->step ? lw_table_find_column(table, name)
                                                            : lw_table_add_column(table, name);
        if (!destination ||
            (!destination->unit && !lw_set_string(&destination->unit, source->unit)))
            return false;
        destination->is_string_typed = source->is_string_typed || is_label;
        destination->source = is_label ? LW_SOURCE_IMPLICIT_LABEL : LW_SOURCE_CELLS;
        mapping->long_column_index = (size_t)(destination - table->columns);
    }
    return true;
}

/* Copies one cell of `source` to the rows [first_row, end_row). Returns false if out of memory. */
static bool broadcast_cell(const lw_column *source, size_t source_row, lw_column *destination,
                           size_t first_row, size_t end_row) {
    double cell = source->cells[source_row];
    size_t string_index = lw_cell_get_string_index(cell);
    destination->cells[first_row] = cell;
    if (string_index != LW_NONE || (destination->is_string_typed && !isnan(cell))) {
        char number[LW_NUMBER_BUFFER_SIZE];
        if (string_index == LW_NONE)
            lw_number_format(cell, number);
        const char *string =
            string_index == LW_NONE ? number : lw_string_set_get(&source->strings, string_index);
        if (!lw_column_set_string(destination, first_row, string, strlen(string)))
            return false;
    }
    for (size_t row = first_row; row < end_row; row++)
        destination->cells[row] = destination->cells[first_row];
    return true;
}

/* Appends the curve in `wide_row`, up to its last non-missing sample. Returns false if out of
 * memory. */
static bool append_curve(const reshape_plan *plan, size_t wide_row, lw_table *table) {
    const lw_table *wide = plan->wide;
    size_t first_row = table->row_count;
    size_t step_count = 1;
    for (size_t i = 0; i < wide->column_count; i++)
        if (plan->mappings[i].channel != LW_NONE &&
            !lw_cell_is_missing(wide->columns[i].cells[wide_row]))
            step_count = lw_max(step_count, plan->mappings[i].step + 1);
    if (!lw_table_add_rows(table, step_count) ||
        !lw_table_set_shared_line(table, first_row, lw_table_get_location(wide, wide_row).line))
        return false;
    double row_number = (double)wide_row + 1;
    if (table->columns->source == LW_SOURCE_IMPLICIT_ID &&
        !broadcast_cell(&(lw_column){.cells = &row_number}, 0, table->columns, first_row,
                        table->row_count))
        return false;
    for (size_t i = 0; i < wide->column_count; i++) {
        const column_mapping *mapping = &plan->mappings[i];
        bool is_sample = mapping->channel != LW_NONE;
        size_t row = first_row + (is_sample ? mapping->step : 0);
        if (row < table->row_count && !broadcast_cell(&wide->columns[i], wide_row,
                                                      &table->columns[mapping->long_column_index],
                                                      row, is_sample ? row + 1 : table->row_count))
            return false;
    }
    return true;
}

/* Replaces `table`, which is plan->wide, by its long format. */
static lw_status apply_plan(const reshape_plan *plan, bool has_id, lw_table *table,
                            lw_error *error) {
    LW_AUTO(lw_table_free) lw_table long_table = {0};
    if (!lw_table_add_file(&long_table, table->files[0].path) ||
        !add_long_columns(plan, has_id, &long_table))
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < table->row_count; row++)
        if (!append_curve(plan, row, &long_table))
            return lw_fail_out_of_memory(error);
    lw_table_swap(table, &long_table);
    return LW_OK;
}

static bool has_all_inputs(const lw_table *table, const lw_schema *schema) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (!lw_table_find_column(table, schema->inputs[i].name))
            return false;
    return true;
}

/* Tests whether the first column has only strings and integers, and is not a row counter. A
 * headerless recording has a time, a sample index or a signal there. */
static bool starts_with_labels(const lw_table *table) {
    const double *cells = table->columns->cells;
    size_t increase_count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        if (!isnan(cells[row]) && cells[row] != floor(cells[row]))
            return false;
        increase_count += row && cells[row] > cells[row - 1];
    }
    return table->columns->strings.count < table->row_count &&
           increase_count + 1 < table->row_count;
}

/* Tests whether the first column is the label by position, as in a headerless file. */
static bool has_positional_label(const lw_table *table, const lw_schema *roles,
                                 const lw_schema *model_schema) {
    return table->column_count && strcmp(table->columns->name, "column1") == 0 &&
           !(roles->target && lw_table_find_column(table, roles->target)) &&
           !(model_schema && model_schema->max_length == table->column_count);
}

lw_status lw_convert_wide_to_long(lw_table *table, const lw_schema *roles,
                                  const lw_read_request *request, const lw_context *context,
                                  lw_error *error) {
    const lw_schema *model_schema = request->model_schema;
    const lw_column *id = roles->id ? lw_table_find_column(table, roles->id) : NULL;
    if (roles->kind != LW_INPUT_CURVES || table->file_count > 1 || request->config->roles.time ||
        (id && id->strings.count < table->row_count) ||
        (model_schema && has_all_inputs(table, model_schema)))
        return LW_OK;
    const char *inputs = request->config->roles.inputs ? request->config->roles.inputs : "";
    LW_OWNED char *first_input = lw_copy_prefix(inputs, strcspn(inputs, ","));
    LW_AUTO(free_plan)
    reshape_plan plan = {.wide = table,
                         .mappings = lw_alloc_zeroed(table->column_count, sizeof(column_mapping)),
                         .label_index =
                             has_positional_label(table, roles, model_schema) ? 0 : LW_NONE};
    if (!plan.mappings || !first_input)
        return lw_fail_out_of_memory(error);
    if (*inputs && lw_table_find_column(table, first_input))
        return LW_OK;
    size_t min_sample_count = model_schema ? 2 : MIN_SAMPLE_COUNT;
    if (plan.label_index == 0 && !id &&
        (model_schema || !roles->has_classes || starts_with_labels(table)))
        min_sample_count = 1;
    if (!assign_channels(&plan, roles, min_sample_count))
        return lw_fail_out_of_memory(error);
    size_t sample_column_count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        sample_column_count += plan.mappings[i].channel != LW_NONE;
    if (!sample_column_count)
        return LW_OK;
    LW_TRY(apply_plan(&plan, id != NULL, table, error));
    if (!model_schema)
        lw_log_note(
            context,
            "reading each row as one curve with %zu numbered sample columns; if they are separate "
            "inputs, specify them with --inputs",
            sample_column_count);
    return LW_OK;
}
