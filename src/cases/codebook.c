#include "cases/codebook.h"

#include "base/memory.h"

static size_t get_segment_length(json_t *choice) {
    const char *first_segment = json_object_iter_key(json_object_iter(choice));
    return first_segment ? strlen(first_segment) : 0;
}

lw_status lw_codebook_create(const lw_table *table, const char *code_column, json_t **codebook,
                             lw_error *error) {
    static const char *const names[] = {"choice", "code", "meaning"};
    const lw_column *columns[LW_COUNT(names)];
    for (size_t index = 0; index < LW_COUNT(names); index++)
        LW_TRY(lw_table_require_column(table, names[index], &columns[index], error));
    json_auto_t *choices = json_object();
    for (size_t row = 0; row < table->row_count; row++) {
        const char *cells[LW_COUNT(names)];
        for (size_t index = 0; index < LW_COUNT(names); index++) {
            if (lw_cell_get_string_index(columns[index]->cells[row]) == LW_NONE)
                return lw_fail(error, LW_BAD_DATA,
                               "%s: the codebook has a missing value; expected a string",
                               lw_table_format_location(table, row, columns[index]).text);
            cells[index] = lw_string_set_get(&columns[index]->strings,
                                             lw_cell_get_string_index(columns[index]->cells[row]));
        }
        if (!json_object_get(choices, cells[0]))
            lw_json_set(&choices, cells[0], json_object());
        json_t *choice = json_object_get(choices, cells[0]);
        if (json_object_get(choice, cells[1]) ||
            (json_object_size(choice) && get_segment_length(choice) != strlen(cells[1])))
            return lw_fail(error, LW_BAD_DATA,
                           "%s: the code '%s' of '%s' must be unique and have %zu characters, like "
                           "the others; a spreadsheet may have dropped leading zeros",
                           lw_table_format_location(table, row, columns[1]).text, cells[1],
                           cells[0], get_segment_length(choice));
        if (json_object_set_new(choice, cells[1], json_string(cells[2])) != 0)
            return lw_fail_out_of_memory(error);
    }
    *codebook = json_pack("{ss sO}", "column", code_column, "choices", choices);
    return *codebook ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_codebook_decode(const json_t *codebook, const char *code, json_t **meanings,
                             lw_error *error) {
    json_auto_t *decoded = json_object();
    const char *cursor = code;
    const char *name;
    json_t *choice;
    json_object_foreach (json_object_get(codebook, "choices"), name, choice) {
        cursor += strspn(cursor, " -_.");
        size_t length = strnlen(cursor, get_segment_length(choice));
        json_t *meaning = json_object_getn(choice, cursor, length);
        if (!meaning)
            return lw_fail(error, LW_BAD_DATA,
                           "invalid code '%s': the codebook has no '%.*s' for '%s'", code,
                           (int)length, cursor, name);
        lw_json_set(&decoded, name, json_incref(meaning));
        cursor += length;
    }
    if (*cursor)
        return lw_fail(error, LW_BAD_DATA, "invalid code '%s': expected %td characters, got %zu",
                       code, cursor - code, strlen(code));
    *meanings = lw_move_pointer(&decoded);
    return *meanings ? LW_OK : lw_fail_out_of_memory(error);
}

/* Leaves `code` empty if the row specifies no choice. */
static lw_status encode_row(const json_t *codebook, const lw_table *table, size_t row,
                            lw_buffer *code, lw_error *error) {
    const char *missing_choice = NULL;
    const char *name;
    json_t *choice;
    json_object_foreach (json_object_get(codebook, "choices"), name, choice) {
        const lw_column *column = lw_table_find_column(table, name);
        if (!column || lw_cell_is_missing(column->cells[row])) {
            missing_choice = name;
            continue;
        }
        LW_AUTO(lw_buffer_free) lw_buffer valid_meanings = {0};
        size_t previous_length = code->length;
        const char *segment;
        json_t *meaning;
        json_object_foreach (choice, segment, meaning) {
            const char *meaning_text = lw_json_get_string(choice, segment);
            lw_buffer_append_list_item(&valid_meanings, meaning_text);
            if (code->length == previous_length &&
                lw_is_same_name(meaning_text, lw_format_cell(column, row).text))
                lw_buffer_append_string(code, segment);
        }
        if (code->length == previous_length)
            return lw_fail(
                error, LW_BAD_DATA, "the codebook has no '%s' for '%s'; expected one of: %s",
                lw_format_cell(column, row).text, name, lw_buffer_get_string(&valid_meanings));
    }
    return missing_choice && code->length
               ? lw_fail(error, LW_BAD_DATA,
                         "the choice '%s' is missing; expected every choice or none",
                         missing_choice)
               : lw_buffer_check_allocation(code, error);
}

lw_status lw_codebook_apply(const json_t *codebook, lw_table *table, lw_error *error) {
    lw_column *column = lw_table_find_column(table, lw_json_get_string(codebook, "column"));
    column = column ? column : lw_table_add_column(table, lw_json_get_string(codebook, "column"));
    if (!column || !lw_column_convert_to_strings(column, table->row_count))
        return lw_fail_out_of_memory(error);
    column->type = LW_COLUMN_STRING;
    column->is_string_typed = true;
    for (size_t row = 0; row < table->row_count; row++) {
        LW_AUTO(lw_buffer_free) lw_buffer code = {0};
        json_auto_t *meanings = NULL;
        lw_error reason;
        size_t string_index = lw_cell_get_string_index(column->cells[row]);
        lw_status status =
            string_index == LW_NONE
                ? encode_row(codebook, table, row, &code, &reason)
                : lw_codebook_decode(codebook, lw_string_set_get(&column->strings, string_index),
                                     &meanings, &reason);
        const char *name;
        json_t *meaning;
        json_object_foreach (meanings, name, meaning) {
            const lw_column *choice_column = lw_table_find_column(table, name);
            if (choice_column && !lw_cell_is_missing(choice_column->cells[row]) &&
                !lw_is_same_name(lw_format_cell(choice_column, row).text,
                                 lw_json_get_string(meanings, name)))
                status =
                    lw_fail(&reason, LW_BAD_DATA,
                            "the code specifies that '%s' is %s, but the column has %s", name,
                            json_string_value(meaning), lw_format_cell(choice_column, row).text);
        }
        if (status != LW_OK)
            return lw_fail(error, status, "%s: %s",
                           lw_table_format_location(table, row, column).text, reason.message);
        if (code.length && !lw_column_set_string(column, row, code.bytes, code.length))
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

const char *lw_codebook_get_code_column(const json_t *codebook) {
    return lw_json_get_string(codebook, "column");
}

const char *lw_codebook_get_choice_name(const json_t *codebook, size_t index) {
    json_t *choices = json_object_get(codebook, "choices");
    void *iterator = json_object_iter(choices);
    for (; iterator && index; index--)
        iterator = json_object_iter_next(choices, iterator);
    return json_object_iter_key(iterator);
}
