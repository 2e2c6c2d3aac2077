#include "assembly/stock.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "readers/file_reader.h"
#include "readers/type_inference.h"
#include "signal/curve.h"

#include <stdlib.h>
#include <string.h>

#define WORD_SEPARATORS " _-./([)]"

static const double max_count_per_row = 1e9;

/* Returns the first column whose name is in `keywords`, a list such as "a|b"; or NULL. */
static const lw_column *find_column_by_keyword(const lw_table *table, const char *keywords) {
    for (size_t i = 0; i < table->column_count; i++)
        if (lw_matches_keyword(table->columns[i].name, strlen(table->columns[i].name), keywords))
            return &table->columns[i];
    return NULL;
}

/* Returns whether any word of `name` is in `keywords`. */
static bool contains_keyword(const char *name, const char *keywords) {
    while (*name) {
        size_t length = strcspn(name, WORD_SEPARATORS);
        if (lw_matches_keyword(name, length, keywords))
            return true;
        name += length + strspn(name + length, WORD_SEPARATORS);
    }
    return false;
}

/* Returns whether `name` is not that of the count on hand: "min stock", "qty ordered", "stock no".
 */
static bool is_other_quantity(const char *name) {
    const char *last_word = name + strlen(name);
    while (last_word > name && strchr(" .)]", last_word[-1]))
        last_word--;
    while (last_word > name && !strchr(" _-./([", last_word[-1]))
        last_word--;
    return contains_keyword(last_word, "no|nr|number|id|code") ||
           contains_keyword(
               name, "size|min|minimum|max|maximum|safety|reorder|order|ordered|reserved|used|"
                     "location|bin|price|cost|value|weight|mass|preis");
}

/* Sets `*counts` to NULL if there is no count column. */
static lw_status find_count_column(const lw_table *table, const char *target_name,
                                   const lw_column **counts, lw_error *error) {
    *counts = lw_table_find_column(table, "count");
    if (*counts)
        return LW_OK;
    for (size_t i = 0; i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        if (lw_is_same_name(column->name, target_name) || is_other_quantity(column->name) ||
            !contains_keyword(column->name,
                              "count|counts|quantity|qty|pcs|pieces|stock|available|hand|inventory|"
                              "anzahl|menge|bestand|lagerbestand|数量|库存|库存数量"))
            continue;
        if (*counts)
            return lw_fail(error, LW_BAD_DATA,
                           "%s: both '%s' and '%s' could be the count column; rename the correct "
                           "one to 'count'",
                           table->files[0].path, (*counts)->name, column->name);
        *counts = column;
    }
    return LW_OK;
}

/* Returns the column with a conventional name, or else the first of unique strings; or NULL. */
static const lw_column *find_id_column(const lw_table *table, const char *target_name) {
    const lw_column *ids = find_column_by_keyword(table, "id|part|part id|part_id|part no|serial");
    for (size_t i = 0; !ids && i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        if (column->type == LW_COLUMN_STRING && column->strings.count == table->row_count &&
            !lw_is_same_name(column->name, target_name))
            ids = column;
    }
    return ids;
}

static lw_status find_size_column(const lw_stock *stock, const char *target_name,
                                  const lw_column *counts, const lw_column **sizes,
                                  lw_error *error) {
    const lw_table *table = &stock->table;
    *sizes = lw_table_find_column(table, target_name);
    *sizes = *sizes ? *sizes : find_column_by_keyword(table, "size");
    if (*sizes)
        return LW_OK;
    size_t candidate_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        if (column == counts || column == stock->ids || column->type != LW_COLUMN_NUMERIC ||
            contains_keyword(column->name, "price|cost|weight|mass|preis"))
            continue;
        *sizes = column;
        candidate_count++;
    }
    if (candidate_count == 1)
        return LW_OK;
    return lw_fail(
        error, LW_BAD_DATA,
        "%s: cannot identify the size column among %zu candidates; name it '%s' or 'size', "
        "and any count column 'count'",
        table->files[0].path, candidate_count, target_name);
}

/* A list of individual parts has ids. Without them, any column of non-negative integers could be
 * counts; with them, only one that contains a zero. */
static bool could_be_counts(const lw_stock *stock, const lw_column *column) {
    bool has_zero = false;
    for (size_t row = 0; row < stock->table.row_count; row++) {
        if (!(column->cells[row] >= 0 && column->cells[row] == floor(column->cells[row])))
            return false;
        has_zero |= column->cells[row] == 0;
    }
    return !is_other_quantity(column->name) && (has_zero || !stock->ids);
}

/* Logs the role that was inferred for each column, and rejects an ambiguous one. */
static lw_status check_column_roles(const lw_stock *stock, const lw_column *sizes,
                                    const lw_column *counts, const char *target_name,
                                    const lw_context *context, lw_error *error) {
    const lw_table *table = &stock->table;
    if (!lw_is_same_name(sizes->name, target_name) && !lw_is_same_name(sizes->name, "size"))
        lw_log_note(context, "using the stock column '%s' as the part size", sizes->name);
    if (counts && !lw_is_same_name(counts->name, "count"))
        lw_log_note(context, "using the stock column '%s' as the part count", counts->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        if (column == sizes || column == counts || column == stock->ids)
            continue;
        if (!counts && could_be_counts(stock, column))
            return lw_fail(
                error, LW_BAD_DATA,
                "%s: column '%s' is ambiguous: if it is the number of parts in stock, name it "
                "'count'; if each row is one part, name it 'id' or remove it",
                table->files[0].path, column->name);
        lw_log_note(context, "the stock column '%s' is not used%s", column->name,
                    counts ? "" : "; each row is one part");
    }
    return LW_OK;
}

/* Validates each row, and fills stock->row_counts. */
static lw_status read_row_counts(lw_stock *stock, const lw_column *sizes, const lw_column *counts,
                                 lw_error *error) {
    const lw_table *table = &stock->table;
    LW_AUTO(lw_string_set_free) lw_string_set distinct_ids = {0};
    for (size_t row = 0; row < table->row_count; row++) {
        double part_count = counts ? counts->cells[row] : 1;
        if (!lw_is_valid_sample(sizes->cells[row]))
            return lw_fail(error, LW_BAD_DATA, "%s: '%s' is not a size; expected a number",
                           lw_table_format_location(table, row, sizes).text,
                           lw_format_cell(sizes, row).text);
        if (!(part_count >= 0 && part_count <= max_count_per_row &&
              part_count == floor(part_count)))
            return lw_fail(error, LW_BAD_DATA,
                           "%s: '%s' is not a count; expected an integer from 0 to %.0f",
                           lw_table_format_location(table, row, counts).text,
                           lw_format_cell(counts, row).text, max_count_per_row);
        stock->row_counts[row] = (size_t)part_count;
        if (!stock->ids || lw_cell_is_missing(stock->ids->cells[row]))
            continue;
        size_t previous_count = distinct_ids.count;
        lw_short_string id = lw_format_cell(stock->ids, row);
        if (lw_string_set_add(&distinct_ids, id.text) == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (distinct_ids.count == previous_count)
            return lw_fail(error, LW_BAD_DATA,
                           "%s: the part '%s' is listed twice; ids must be unique",
                           lw_table_format_location(table, row, stock->ids).text, id.text);
    }
    return LW_OK;
}

static lw_status group_rows_by_size(lw_stock *stock, const lw_column *sizes,
                                    const lw_column *counts, lw_error *error) {
    size_t row_count = stock->table.row_count;
    stock->sizes = lw_alloc_zeroed(row_count, sizeof *stock->sizes);
    stock->part_counts = lw_alloc_zeroed(row_count, sizeof *stock->part_counts);
    stock->row_counts = lw_alloc_zeroed(row_count, sizeof *stock->row_counts);
    stock->row_offsets = lw_alloc_zeroed(row_count, sizeof *stock->row_offsets);
    if (!stock->sizes || !stock->part_counts || !stock->row_counts || !stock->row_offsets)
        return lw_fail_out_of_memory(error);
    LW_TRY(read_row_counts(stock, sizes, counts, error));
    stock->row_indices = lw_argsort_values(sizes->cells, row_count);
    if (!stock->row_indices)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < row_count; i++) {
        size_t row = stock->row_indices[i];
        if (!stock->size_count || sizes->cells[row] != stock->sizes[stock->size_count - 1]) {
            stock->row_offsets[stock->size_count] = i;
            stock->sizes[stock->size_count++] = sizes->cells[row];
        }
        stock->part_counts[stock->size_count - 1] += stock->row_counts[row];
        stock->part_count += stock->row_counts[row];
    }
    return LW_OK;
}

lw_status lw_stock_read(const char *path, const char *target_name, const lw_read_config *config,
                        const lw_context *context, lw_stock *stock, lw_error *error) {
    lw_table *table = &stock->table;
    lw_read_request request = {.config = config,
                               .thread_count = lw_get_thread_count(context),
                               .string_columns = {"id", "part", "serial"},
                               .expected_columns = {target_name, "size", "count"},
                               .allows_empty = true};
    LW_TRY(lw_read_file(path, &request, table, NULL, error));
    if (!table->row_count)
        return LW_OK;
    LW_TRY(lw_infer_column_types(table, &request, error));
    const lw_column *counts;
    const lw_column *sizes;
    LW_TRY(find_count_column(table, target_name, &counts, error));
    stock->ids = find_id_column(table, target_name);
    LW_TRY(find_size_column(stock, target_name, counts, &sizes, error));
    LW_TRY(check_column_roles(stock, sizes, counts, target_name, context, error));
    return group_rows_by_size(stock, sizes, counts, error);
}

lw_short_string lw_stock_take_part(lw_stock *stock, size_t size_index) {
    while (!stock->row_counts[stock->row_indices[stock->row_offsets[size_index]]])
        stock->row_offsets[size_index]++;
    size_t row = stock->row_indices[stock->row_offsets[size_index]];
    stock->row_counts[row]--;
    stock->part_counts[size_index]--;
    lw_short_string id = stock->ids ? lw_format_cell(stock->ids, row) : (lw_short_string){""};
    if (!id.text[0])
        lw_format_string(id.text, sizeof id.text, "row %zu", row + 1);
    return id;
}

void lw_stock_free(lw_stock *stock) {
    lw_table_free(&stock->table);
    free(stock->sizes);
    free(stock->part_counts);
    free(stock->row_indices);
    free(stock->row_counts);
    free(stock->row_offsets);
}
