#include "data/missing_values.h"

#include "base/text.h"

#include <string.h>

enum { MAX_MARKER_LENGTH = 20 };

static const struct {
    const char *spellings;
    bool is_valid_label;
} markers[] = {
    {"na|n/a|n.a.|n.a|n. a.|<na>|k.a.|k. a.|nan|-nan|null|(null)|<null>|\\n|\u2013|\u2014"},
    {"#n/a|#na|#nv|#n/v|#n/d|#n/b|#getting_data"},
    {.spellings = "none|-|missing", .is_valid_label = true},
};

/* "#VALUE!", "#NAME?" and their translations, or LibreOffice's "Err:502". */
static bool is_spreadsheet_error(const char *text, size_t length) {
    char last = text[length - 1];
    return (length > 3 && text[0] == '#' && (last == '!' || last == '?')) ||
           (length == 7 && memcmp(text, "Err:5", 5) == 0);
}

/* A run of one character, such as "?", "--" or "#####". */
static bool is_placeholder(const char *text, size_t length) {
    for (size_t i = 1; i < length; i++)
        if (text[i] != text[0])
            return false;
    return text[0] == '?' || (length > 1 && (text[0] == '-' || text[0] == '#'));
}

static bool is_missing_marker(const char *text, size_t length, bool is_label) {
    for (; length && text[0] == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (!length || length > MAX_MARKER_LENGTH)
        return !length;
    for (size_t i = 0; i < LW_COUNT(markers); i++)
        if (lw_matches_keyword(text, length, markers[i].spellings))
            return !(is_label && markers[i].is_valid_label);
    return is_spreadsheet_error(text, length) || is_placeholder(text, length);
}

bool lw_is_missing_number(const char *text, size_t length) {
    return is_missing_marker(text, length, false);
}

bool lw_is_missing_label(const char *text, size_t length) {
    return is_missing_marker(text, length, true);
}
