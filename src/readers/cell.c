#include "readers/cell.h"

#include "base/number.h"

/* Returns the length of `prefix` if `text` starts with it, otherwise 0. */
static size_t match_prefix(const char *text, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - text) >= length && memcmp(text, prefix, length) == 0 ? length : 0;
}

/* Returns the length of the thousands separator that starts `text`, or 0. */
static size_t match_thousands_separator(const char *text, const char *end, char decimal_mark) {
    const char *const separators[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    size_t length = 0;
    for (size_t i = 0; i < LW_COUNT(separators) && !length; i++)
        length = match_prefix(text, end, separators[i]);
    return length;
}

static size_t count_leading_digits(const char *text, const char *end) {
    size_t count = 0;
    while (text + count < end && text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* Parses a number that has thousands separators or the Unicode minus sign. */
static bool parse_formatted_number(const char *text, size_t length, char decimal_mark,
                                   double *value) {
    char normalized[64];
    if (length >= sizeof normalized)
        return false;
    const char *end = text + length;
    size_t minus_length = match_prefix(text, end, "\u2212") + match_prefix(text, end, "-");
    text += minus_length + match_prefix(text, end, "+");
    size_t digit_count = count_leading_digits(text, end);
    if (!digit_count)
        return false;
    memcpy(normalized, text, digit_count);
    bool allows_separators = digit_count <= 3 && text[0] != '0';
    for (text += digit_count; allows_separators;) {
        size_t separator_length = match_thousands_separator(text, end, decimal_mark);
        if (!separator_length || count_leading_digits(text + separator_length, end) != 3)
            break;
        memcpy(normalized + digit_count, text + separator_length, 3);
        digit_count += 3;
        text += separator_length + 3;
    }
    memcpy(normalized + digit_count, text, (size_t)(end - text));
    if (!lw_number_parse(normalized, digit_count + (size_t)(end - text), decimal_mark, value))
        return false;
    *value = minus_length ? -*value : *value;
    return true;
}

bool lw_parse_cell_number(const char *text, size_t length, char decimal_mark, double *value) {
    return lw_number_parse(text, length, decimal_mark, value) ||
           parse_formatted_number(text, length, decimal_mark, value);
}

bool lw_cell_is_code(const char *text, size_t length) {
    return (length > 15 || (length > 1 && text[0] == '0')) &&
           count_leading_digits(text, text + length) == length;
}

bool lw_store_cell(lw_column *column, size_t row, const char *text, size_t length,
                   char decimal_mark) {
    if (!length)
        return true;
    /* Fast path: ids and labels repeat in consecutive rows. */
    size_t previous_index = row ? lw_cell_get_string_index(column->cells[row - 1]) : LW_NONE;
    if (previous_index != LW_NONE &&
        lw_string_set_item_equals(&column->strings, previous_index, text, length)) {
        column->cells[row] = column->cells[row - 1];
        return true;
    }
    double value;
    if (!column->is_string_typed && lw_parse_cell_number(text, length, decimal_mark, &value)) {
        column->cells[row] = isnan(value) ? NAN : value;
        return true;
    }
    return lw_column_set_string(column, row, text, length);
}
