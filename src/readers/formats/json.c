/* JSON and JSON Lines. A record is an object. Its arrays, which must have equal lengths, are the
 * rows of a curve or a table, and its other members apply to all those rows. The members of a
 * nested object are named "outer.inner", or only "inner" under a key such as "data". */
#include "base/memory.h"
#include "readers/common.h"
#include "readers/json/rexroth.h"
#include "readers/json/token_access.h"
#include "readers/reader.h"

enum { NAME_BUFFER_SIZE = 256 };

/* A member of a flattened record. */
typedef struct {
    char name[NAME_BUFFER_SIZE];
    const lw_token *value;
    size_t column_index; /* cached across records; LW_NONE until it is looked up */
} record_member;

typedef struct {
    const lw_read_request *request;
    lw_table *table;
    record_member *members; /* of the current record */
    size_t member_count;
    size_t cached_member_count; /* the entries of `members` that earlier records initialized */
    size_t member_capacity;
    size_t record_count;
    bool has_curves;
} record_reader;

static void free_record_reader(record_reader *reader) {
    lw_free_pointer(&reader->members);
}

/* Tests for an array, or for an object keyed by row numbers, as pandas writes a column. */
static bool is_sequence(const lw_token *value) {
    bool has_row_keys = value->kind == LW_JSON_OBJECT && value->length &&
                        value->subtree_size == 1 + 2 * value->length;
    for (const lw_token *key = value + 1; has_row_keys && key < lw_token_skip_subtree(value);
         key += 2)
        has_row_keys = key->length && strspn(key->text, "0123456789") == key->length;
    return has_row_keys || value->kind == LW_JSON_ARRAY;
}

static bool is_object_array(const lw_token *value) {
    return value->kind == LW_JSON_ARRAY && value->length && value[1].kind == LW_JSON_OBJECT;
}

static lw_status add_member(record_reader *reader, const char *prefix, const char *key,
                            const lw_token *value, lw_error *error) {
    char name[NAME_BUFFER_SIZE];
    if (strlen(prefix) + strlen(key) + 2 > sizeof name)
        return lw_fail(error, LW_BAD_DATA,
                       "%s, record %zu: a member name of %zu bytes exceeds the limit of %zu bytes",
                       reader->table->files[0].path, reader->record_count,
                       strlen(prefix) + strlen(key), sizeof name - 2);
    if (reader->member_count == LW_MAX_COLUMNS)
        return lw_fail(error, LW_BAD_DATA,
                       "%s, record %zu: the record exceeds the limit of %d columns",
                       reader->table->files[0].path, reader->record_count, LW_MAX_COLUMNS);
    stpcpy(stpcpy(stpcpy(name, prefix), *prefix ? "." : ""), key);
    if (!lw_reserve_capacity(&reader->members, &reader->member_capacity, reader->member_count + 1,
                             sizeof *reader->members))
        return lw_fail_out_of_memory(error);
    record_member *member = &reader->members[reader->member_count++];
    if (reader->member_count > reader->cached_member_count || strcmp(member->name, name) != 0) {
        memcpy(member->name, name, strlen(name) + 1);
        member->column_index = LW_NONE;
    }
    member->value = value;
    return LW_OK;
}

/* Iterative: `ends` and `prefix_lengths` are stacks, with one entry per enclosing object. */
static lw_status flatten_record(record_reader *reader, const lw_token *record, lw_error *error) {
    char prefix[NAME_BUFFER_SIZE] = "";
    const lw_token *ends[LW_MAX_JSON_DEPTH + 2] = {lw_token_skip_subtree(record)};
    size_t prefix_lengths[LW_MAX_JSON_DEPTH + 2] = {0};
    size_t depth = 0;
    reader->member_count = 0;
    for (const lw_token *key = record + 1; key < ends[0];) {
        while (key >= ends[depth])
            depth--;
        size_t length = prefix_lengths[depth];
        prefix[length] = '\0';
        const lw_token *value = key + 1;
        if (value->kind != LW_JSON_OBJECT || is_sequence(value)) {
            LW_TRY(add_member(reader, prefix, key->text, value, error));
            key = lw_token_skip_subtree(value);
            continue;
        }
        if (!lw_matches_keyword(key->text, key->length,
                                "data|values|samples|signals|channels|curve|columns"))
            lw_format_string(prefix + length, sizeof prefix - length, length ? ".%s" : "%s",
                             key->text);
        ends[++depth] = lw_token_skip_subtree(value);
        prefix_lengths[depth] = strlen(prefix);
        key = value + 1;
    }
    reader->cached_member_count = lw_max(reader->cached_member_count, reader->member_count);
    return LW_OK;
}

/* Returns NULL if out of memory or at the column limit. */
static lw_column *find_or_add_column(const record_reader *reader, const char *name) {
    lw_column *column = lw_table_find_column(reader->table, name);
    if (!column && reader->table->column_count < LW_MAX_COLUMNS)
        column = lw_table_add_column(reader->table, name);
    if (column)
        column->is_string_typed = lw_is_string_column(reader->request, name);
    return column;
}

/* Stores an array of objects, one per row from `row` on. Returns false if out of memory. */
static bool store_samples(const record_reader *reader, const lw_token *samples, size_t row) {
    for (const lw_token *sample = samples + 1; sample < lw_token_skip_subtree(samples);
         sample = lw_token_skip_subtree(sample), row++) {
        for (const lw_token *key = sample + 1;
             sample->kind == LW_JSON_OBJECT && key < lw_token_skip_subtree(sample);
             key = lw_token_skip_subtree(key + 1)) {
            lw_column *column = find_or_add_column(reader, key->text);
            if (!column || !lw_store_token(key + 1, reader->request, column, row))
                return false;
        }
    }
    return true;
}

/* Stores `member` in the rows from `first_row` on. Returns false if out of memory. */
static bool store_member(const record_reader *reader, record_member *member, size_t first_row) {
    const lw_token *value = member->value;
    lw_table *table = reader->table;
    if (is_object_array(value))
        return store_samples(reader, value, first_row);
    lw_column *column = member->column_index == LW_NONE ? find_or_add_column(reader, member->name)
                                                        : &table->columns[member->column_index];
    if (!column)
        return false;
    member->column_index = (size_t)(column - table->columns);
    if (!is_sequence(value)) {
        if (!lw_store_token(value, reader->request, column, first_row))
            return false;
        for (size_t row = first_row + 1; row < table->row_count; row++)
            column->cells[row] = column->cells[first_row];
        return true;
    }
    size_t key_token_count = value->kind == LW_JSON_OBJECT;
    const lw_token *item = value + 1;
    for (size_t i = 0; i < value->length; i++, item = lw_token_skip_subtree(item + key_token_count))
        if (!lw_store_token(item + key_token_count, reader->request, column, first_row + i))
            return false;
    return true;
}

/* Writes the common length of the current record's non-empty sequences, or 0 if it has none. */
static lw_status find_sequence_length(const record_reader *reader, size_t *length,
                                      lw_error *error) {
    const record_member *previous = NULL;
    for (size_t i = 0; i < reader->member_count; i++) {
        const record_member *member = &reader->members[i];
        if (!is_sequence(member->value) || !member->value->length)
            continue;
        if (previous && previous->value->length != member->value->length)
            return lw_fail(
                error, LW_BAD_DATA,
                "%s, record %zu: '%s' has %u values but '%s' has %u; expected equal lengths",
                reader->table->files[0].path, reader->record_count, previous->name,
                previous->value->length, member->name, member->value->length);
        previous = member;
    }
    *length = previous ? previous->value->length : 0;
    return LW_OK;
}

static const char *describe_token_kind(const lw_token *token) {
    static const char *const descriptions[] = {[LW_JSON_NULL] = "null",
                                               [LW_JSON_NUMBER] = "a number",
                                               [LW_JSON_STRING] = "a string or a boolean",
                                               [LW_JSON_ARRAY] = "an array",
                                               [LW_JSON_OBJECT] = "an object"};
    return descriptions[token->kind];
}

/* Column 0 receives the record number. */
static lw_status read_record(record_reader *reader, const lw_token *record, lw_error *error) {
    lw_table *table = reader->table;
    reader->record_count++;
    if (record->kind != LW_JSON_OBJECT)
        return lw_fail(error, LW_BAD_DATA, "%s, record %zu: expected an object, got %s",
                       table->files[0].path, reader->record_count, describe_token_kind(record));
    LW_TRY(flatten_record(reader, record, error));
    size_t sequence_length;
    LW_TRY(find_sequence_length(reader, &sequence_length, error));
    size_t first_row = table->row_count;
    if (!lw_table_add_rows(table, lw_max(sequence_length, 1)))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_check_cell_count(table, reader->request, error));
    if (!table->column_count && !lw_table_add_column(table, "record number"))
        return lw_fail_out_of_memory(error);
    for (size_t row = first_row; row < table->row_count; row++)
        table->columns->cells[row] = (double)reader->record_count;
    reader->has_curves |= sequence_length > 0;
    for (size_t i = 0; i < reader->member_count; i++) {
        if (!store_member(reader, &reader->members[i], first_row))
            return lw_fail_out_of_memory(error);
        LW_TRY(lw_check_cell_count(table, reader->request, error));
    }
    return LW_OK;
}

static lw_status read_records(record_reader *reader, const lw_token *records, lw_error *error) {
    lw_table *table = reader->table;
    for (const lw_token *record = records + 1; record < lw_token_skip_subtree(records);
         record = lw_token_skip_subtree(record))
        LW_TRY(read_record(reader, record, error));
    if (!table->column_count)
        return LW_OK;
    /* The record number is kept only as the implicit id of several curves. */
    if (!reader->has_curves || reader->record_count == 1)
        return lw_table_drop_column(table, 0) ? LW_OK : lw_fail_out_of_memory(error);
    table->columns->source = LW_SOURCE_IMPLICIT_ID;
    table->columns->is_string_typed = true;
    return lw_column_convert_to_strings(table->columns, table->row_count)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}

/* Reads the "split" orientation of pandas: an array of column names, and one array per row. */
static lw_status read_split_orientation(const record_reader *reader, const lw_token *names,
                                        const lw_token *rows, lw_error *error) {
    lw_table *table = reader->table;
    const char *path = table->files[0].path;
    for (const lw_token *name = names + 1; name < lw_token_skip_subtree(names);
         name = lw_token_skip_subtree(name))
        if (name->kind == LW_JSON_STRING && !find_or_add_column(reader, name->text))
            return lw_fail_out_of_memory(error);
    if (rows->length && names->length != table->column_count)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: expected %u distinct strings in \"columns\", got %zu", path,
                       names->length, table->column_count);
    for (const lw_token *row = rows + 1; row < lw_token_skip_subtree(rows);
         row = lw_token_skip_subtree(row)) {
        if (row->kind != LW_JSON_ARRAY)
            return lw_fail(error, LW_BAD_DATA, "%s, row %zu: expected an array, got %s", path,
                           table->row_count + 1, describe_token_kind(row));
        if (row->length != names->length)
            return lw_fail(error, LW_BAD_DATA, "%s, row %zu: expected %u values, got %u", path,
                           table->row_count + 1, names->length, row->length);
        if (!lw_table_add_rows(table, 1))
            return lw_fail_out_of_memory(error);
        lw_column *column = table->columns;
        for (const lw_token *cell = row + 1; cell < lw_token_skip_subtree(row);
             cell = lw_token_skip_subtree(cell))
            if (!lw_store_token(cell, reader->request, column++, table->row_count - 1))
                return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

/* Returns the array of records: `root`, which holds the file's top-level values; `single_value` if
 * that is an array; or its member such as "data", if the objects in it have nested values. */
static const lw_token *find_records(const lw_token *root, const lw_token *single_value) {
    if (single_value && single_value->kind == LW_JSON_ARRAY)
        return single_value;
    const lw_token *array =
        lw_token_find_member(single_value, "data|records|rows|items|results|curves|runs");
    return array && is_object_array(array) && array[1].subtree_size > 1 + 2 * array[1].length
               ? array
               : root;
}

static lw_status read_tokens(const lw_token *root, const lw_read_request *request,
                             lw_read_result *result, lw_error *error) {
    const lw_token *single_value = root->length == 1 ? root + 1 : NULL;
    result->is_single_curve = lw_is_rexroth_run(single_value);
    if (result->is_single_curve)
        return lw_read_rexroth(single_value, request, result->table, error);
    LW_AUTO(free_record_reader) record_reader reader = {.request = request, .table = result->table};
    if (!lw_table_set_row_line(result->table, 0, 0))
        return lw_fail_out_of_memory(error);
    const lw_token *names = lw_token_find_member(single_value, "columns");
    const lw_token *rows = lw_token_find_member(single_value, "data");
    if (names && rows && names->kind == LW_JSON_ARRAY && rows->kind == LW_JSON_ARRAY)
        return read_split_orientation(&reader, names, rows, error);
    return read_records(&reader, find_records(root, single_value), error);
}

static void free_tokens(lw_tokens *tokens) {
    lw_free_pointer(&tokens->items);
}

static lw_status read_json_table(lw_buffer *content, const lw_read_request *request,
                                 lw_read_result *result, lw_error *error) {
    LW_AUTO(free_tokens) lw_tokens tokens = {0};
    size_t error_offset;
    const char *reason;
    lw_status status = lw_tokenize_json(content->bytes, &tokens, &error_offset, &reason);
    if (status == LW_OK)
        return read_tokens(tokens.items, request, result, error);
    if (status != LW_BAD_DATA)
        return lw_fail_out_of_memory(error);
    const char *path = result->table->files[0].path;
    size_t column;
    size_t line = lw_find_line_number(content->bytes, error_offset, &column);
    if (!reason)
        return lw_fail(error, LW_BAD_DATA,
                       "%s, line %zu, column %zu: JSON nesting exceeds the limit of %d levels",
                       path, line, column, LW_MAX_JSON_DEPTH);
    return lw_fail(error, LW_BAD_DATA, "%s, line %zu, column %zu: not valid JSON: %s", path, line,
                   column, reason);
}

static const char *skip_whitespace(const char *text) {
    return text + strspn(text, " \t\r\n");
}

/* Matches an object, or an array of objects. */
static bool matches_json(const lw_buffer *content) {
    const char *text = skip_whitespace(content->bytes);
    if (*text == '{')
        return strchr("\"}", *skip_whitespace(text + 1)) != NULL;
    return *text == '[' && *skip_whitespace(text + 1) == '{';
}

const lw_reader lw_json_reader = {.name = "JSON",
                                  .extensions = ".json|.jsonl|.ndjson",
                                  .requires_utf8 = true,
                                  .matches_content = matches_json,
                                  .read_table = read_json_table};
