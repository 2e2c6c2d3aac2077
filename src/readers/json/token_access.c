#include "readers/json/token_access.h"

#include "readers/cell.h"
#include "readers/common.h"

const lw_token *lw_token_find_member(const lw_token *object, const char *names) {
    if (!object || object->kind != LW_JSON_OBJECT)
        return NULL;
    for (const lw_token *key = object + 1; key < lw_token_skip_subtree(object);
         key = lw_token_skip_subtree(key + 1))
        if (lw_matches_keyword(key->text, key->length, names))
            return key + 1;
    return NULL;
}

bool lw_store_token(const lw_token *token, const lw_read_request *request, lw_column *column,
                    size_t row) {
    if (token->kind >= LW_JSON_ARRAY)
        return lw_column_set_string(column, row, "(a list)", strlen("(a list)"));
    const char *text = token->text;
    size_t length = token->length;
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (token->kind == LW_JSON_NUMBER && column->is_string_typed && *text == 'N')
        return true; /* NaN is a missing value */
    /* A quoted number may have a decimal comma. "1,234" is ambiguous, so it remains a string, which
     * is reported later. */
    double value;
    bool parses_with_comma = token->kind == LW_JSON_STRING && memchr(text, ',', length) &&
                             lw_parse_cell_number(text, length, ',', &value);
    lw_decimal_mark mark = parses_with_comma ? request->config->decimal_mark : LW_DECIMAL_POINT;
    if ((request->preserves_codes && lw_should_preserve_spelling(request, column, text, length)) ||
        (mark == LW_DECIMAL_AUTO && lw_parse_cell_number(text, length, '.', &value)))
        return lw_column_set_string(column, row, text, length);
    return lw_store_cell(column, row, text, length, mark == LW_DECIMAL_POINT ? '.' : ',');
}
