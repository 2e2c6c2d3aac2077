#include "readers/label_file.h"

#include "base/memory.h"
#include "readers/common.h"
#include "readers/file_reader.h"

enum { MAX_PADDED_LENGTH = 20 };

/* Returns the index of the id that `key` names exactly, or as a file name or path; else LW_NONE. */
static size_t find_id_by_name(const lw_string_set *ids, const char *key) {
    size_t index = lw_string_set_find(ids, key);
    lw_short_string stem;
    lw_format_string(stem.text, sizeof stem.text, "%.*s", (int)lw_get_stem_length(key), key);
    for (const char *name = stem.text; index == LW_NONE && name; name = strpbrk(name, "/\\")) {
        name += strspn(name, "/\\");
        index = lw_string_set_find(ids, name);
    }
    return index;
}

/* Returns the index of the id that is `key` with leading zeros, which spreadsheets drop; else
 * LW_NONE. */
static size_t find_zero_padded_id(const lw_string_set *ids, const char *key) {
    size_t digit_count = strspn(key, "0123456789");
    if (!digit_count || key[digit_count])
        return LW_NONE;
    size_t index = LW_NONE;
    for (size_t length = digit_count + 1; index == LW_NONE && length <= MAX_PADDED_LENGTH;
         length++) {
        char padded[MAX_PADDED_LENGTH + 1];
        lw_format_string(padded, sizeof padded, "%0*d%s", (int)(length - digit_count), 0, key);
        index = lw_string_set_find(ids, padded);
    }
    return index;
}

/* Scores `column` as the join key: mainly by the number of ids that it matches, then by whether it
 * holds file names or has the name of `id`. A column that --id (`specified_id`) names always wins.
 */
static size_t score_key_column(const lw_column *column, const lw_column *id,
                               const char *specified_id) {
    size_t match_score = 0;
    bool has_file_names =
        lw_matches_keyword(column->name, strlen(column->name),
                           "file|filename|file name|file_name|name|path|stem|datei");
    for (size_t i = 0; i < column->strings.count; i++) {
        const char *key = lw_string_set_get(&column->strings, i);
        bool is_match = find_id_by_name(&id->strings, key) != LW_NONE;
        match_score += is_match ? 4 : find_zero_padded_id(&id->strings, key) != LW_NONE ? 3 : 0;
        has_file_names |= is_match && lw_string_set_find(&id->strings, key) == LW_NONE;
    }
    if (!match_score)
        return 0;
    if (specified_id && lw_is_same_name(column->name, specified_id))
        return SIZE_MAX;
    return 2 * match_score + (has_file_names ? 2 : 0) + lw_is_same_name(column->name, id->name);
}

static lw_status find_key_column(const lw_table *labels, const lw_column *id,
                                 const char *specified_id, const lw_column **key, lw_error *error) {
    const lw_column *tied_column = NULL;
    size_t best_score = 0;
    *key = NULL;
    for (size_t i = 0; i < labels->column_count; i++) {
        const lw_column *column = &labels->columns[i];
        size_t score = score_key_column(column, id, specified_id);
        if (score == best_score) {
            tied_column = column;
        } else if (score > best_score) {
            best_score = score;
            *key = column;
            tied_column = NULL;
        }
    }
    const char *path = labels->files[0].path;
    if (!*key)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: cannot join --labels: expected a column of curve ids such as '%s', but "
                       "none matches",
                       path, lw_format_cell(id, 0).text);
    if (tied_column)
        return lw_fail(
            error, LW_BAD_DATA,
            "%s: ambiguous join key: both '%s' and '%s' match the curve ids; select one with --id",
            path, (*key)->name, tied_column->name);
    return LW_OK;
}

/* Fails unless two rows for the curve `id` have the same labels. */
static lw_status check_duplicate_row(const lw_table *labels, const lw_column *key, const char *id,
                                     size_t previous_row, size_t row, lw_error *error) {
    for (size_t i = 0; i < labels->column_count; i++) {
        const lw_column *column = &labels->columns[i];
        if (column != key && lw_cell_get_string_index(column->cells[row]) !=
                                 lw_cell_get_string_index(column->cells[previous_row]))
            return lw_fail(
                error, LW_BAD_DATA,
                "%s: conflicting labels for '%s': expected '%s' as in its earlier row, got '%s'",
                lw_table_format_location(labels, row, column).text, id,
                lw_format_cell(column, previous_row).text, lw_format_cell(column, row).text);
    }
    return LW_OK;
}

/* Sets label_rows[i] to the row of `labels` for id i, or to LW_NONE. */
static lw_status match_rows(const lw_table *labels, const lw_column *key, const lw_string_set *ids,
                            size_t *label_rows, lw_error *error) {
    for (size_t i = 0; i < ids->count; i++)
        label_rows[i] = LW_NONE;
    for (size_t row = 0; row < labels->row_count; row++) {
        size_t string_index = lw_cell_get_string_index(key->cells[row]);
        if (string_index == LW_NONE)
            continue;
        const char *key_text = lw_string_set_get(&key->strings, string_index);
        size_t id_index = find_id_by_name(ids, key_text);
        if (id_index == LW_NONE)
            id_index = find_zero_padded_id(ids, key_text);
        if (id_index == LW_NONE)
            continue;
        if (label_rows[id_index] != LW_NONE)
            LW_TRY(check_duplicate_row(labels, key, lw_string_set_get(ids, id_index),
                                       label_rows[id_index], row, error));
        label_rows[id_index] = row;
    }
    return LW_OK;
}

/* Replaces any column of the same name but the id. Returns false if out of memory. */
static bool join_column(lw_table *table, const char *id_name, const lw_column *source,
                        const size_t *label_rows) {
    lw_column *destination = lw_table_find_column(table, source->name);
    destination = destination ? destination : lw_table_add_column(table, source->name);
    const lw_column *ids = lw_table_find_column(table, id_name);
    if (!destination || !ids || destination == ids)
        return destination && ids;
    lw_string_set_free(&destination->strings);
    destination->source = LW_SOURCE_LABEL_FILE;
    destination->is_string_typed = source->is_string_typed;
    for (size_t row = 0; row < table->row_count; row++) {
        size_t id_index = lw_cell_get_string_index(ids->cells[row]);
        size_t label_row = id_index == LW_NONE ? LW_NONE : label_rows[id_index];
        destination->cells[row] = label_row == LW_NONE ? NAN : source->cells[label_row];
    }
    return lw_string_set_add_all(&destination->strings, &source->strings);
}

lw_status lw_join_labels(const char *path, const lw_read_request *request, const char *id_name,
                         lw_table *table, lw_error *error) {
    /* Read twice: as strings for the keys, which may look like numbers, and then for the values. */
    LW_AUTO(lw_table_free) lw_table strings = {0};
    LW_AUTO(lw_table_free) lw_table values = {0};
    lw_read_request string_request = *request;
    string_request.all_strings = true;
    LW_TRY(lw_read_file(path, &string_request, &strings, NULL, error));
    LW_TRY(lw_read_file(path, request, &values, NULL, error));
    const lw_column *ids;
    LW_TRY(lw_table_require_column(table, id_name, &ids, error));
    const lw_column *key;
    LW_TRY(find_key_column(&strings, ids, request->config->roles.id, &key, error));
    if (values.row_count != strings.row_count || values.column_count != strings.column_count)
        return lw_fail(
            error, LW_BAD_DATA,
            "%s changed while it was read: expected %zu rows and %zu columns, got %zu and %zu",
            path, strings.row_count, strings.column_count, values.row_count, values.column_count);
    LW_OWNED size_t *label_rows = lw_alloc_zeroed(ids->strings.count, sizeof *label_rows);
    if (!label_rows)
        return lw_fail_out_of_memory(error);
    LW_TRY(match_rows(&strings, key, &ids->strings, label_rows, error));
    for (size_t i = 0; i < values.column_count; i++)
        if (&strings.columns[i] != key &&
            !join_column(table, id_name, &values.columns[i], label_rows))
            return lw_fail_out_of_memory(error);
    return LW_OK;
}
