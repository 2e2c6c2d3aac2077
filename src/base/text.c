#include "base/text.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { ASCII_BLOCK_SIZE = 64 };

char *lw_copy_string(const char *string) {
    return strdup(string);
}

char *lw_copy_prefix(const char *string, size_t length) {
    char *copy = lw_alloc_zeroed(length + 1, 1);
    return copy ? memcpy(copy, string, length) : NULL;
}

bool lw_set_string(char **string, const char *value) {
    char *copy = value ? strdup(value) : NULL;
    free(*string);
    *string = copy;
    return copy || !value;
}

/* The loop has no early exit, so that the compiler can vectorize it. */
static bool is_ascii_block(const utf8proc_uint8_t *block) {
    utf8proc_uint8_t combined_bits = 0;
    for (size_t i = 0; i < ASCII_BLOCK_SIZE; i++)
        combined_bits |= block[i];
    return combined_bits < 0x80;
}

bool lw_is_utf8(const char *bytes, size_t length) {
    for (size_t offset = 0; offset < length;) {
        const utf8proc_uint8_t *cursor = (const utf8proc_uint8_t *)bytes + offset;
        size_t remaining_length = length - offset;
        utf8proc_int32_t code_point;
        utf8proc_ssize_t valid_length = 1;
        if (*cursor >= 0x80)
            valid_length =
                utf8proc_iterate(cursor, (utf8proc_ssize_t)remaining_length, &code_point);
        else if (remaining_length >= ASCII_BLOCK_SIZE && is_ascii_block(cursor))
            valid_length = ASCII_BLOCK_SIZE;
        if (valid_length < 0)
            return false;
        offset += (size_t)valid_length;
    }
    return true;
}

void lw_buffer_append_folded(lw_buffer *buffer, const char *name) {
    LW_OWNED char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
    if (!folded && lw_is_utf8(name, strlen(name)))
        buffer->failed = true;
    const char *cursor = folded ? folded : name;
    lw_buffer_append_bytes(buffer, "", 0);
    for (cursor += strspn(cursor, " \t"); *cursor;) {
        size_t word_length = strcspn(cursor, " \t");
        lw_buffer_append_bytes(buffer, cursor, word_length);
        cursor += word_length + strspn(cursor + word_length, " \t");
        lw_buffer_append_string(buffer, *cursor ? " " : "");
    }
}

bool lw_is_same_name(const char *first_name, const char *second_name) {
    if (strcmp(first_name, second_name) == 0)
        return true;
    LW_AUTO(lw_buffer_free) lw_buffer first = {0};
    LW_AUTO(lw_buffer_free) lw_buffer second = {0};
    lw_buffer_append_folded(&first, first_name);
    lw_buffer_append_folded(&second, second_name);
    return !first.failed && !second.failed && strcmp(first.bytes, second.bytes) == 0;
}

bool lw_list_contains_name(const char *list, const char *name) {
    size_t comma_count = 0;
    for (const char *comma = strchr(name, ','); comma; comma = strchr(comma + 1, ','))
        comma_count++;
    for (; *list; list += strcspn(list, ","), list += *list == ',') {
        char item[512];
        size_t length = strcspn(list, ",");
        for (size_t i = 0; i < comma_count && list[length]; i++)
            length += 1 + strcspn(list + length + 1, ",");
        lw_format_string(item, sizeof item, "%.*s", (int)length, list);
        if (lw_is_same_name(item, name))
            return true;
    }
    return false;
}

static int fold_ascii_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool lw_matches_keyword(const char *word, size_t length, const char *keywords) {
    for (const char *keyword = keywords;; keyword++) {
        size_t keyword_length = strcspn(keyword, "|");
        size_t matched_length = 0;
        while (keyword_length == length && matched_length < length &&
               fold_ascii_case(word[matched_length]) == fold_ascii_case(keyword[matched_length]))
            matched_length++;
        if (keyword_length == length && matched_length == length)
            return true;
        keyword += keyword_length;
        if (!*keyword)
            return false;
    }
}

size_t lw_compute_edit_distance(const char *first, const char *second) {
    enum { MAX_COMPARED_LENGTH = 100 };
    size_t second_length = strnlen(second, MAX_COMPARED_LENGTH);
    size_t distances[MAX_COMPARED_LENGTH + 1]; /* one row of the Wagner-Fischer matrix */
    for (size_t j = 0; j <= second_length; j++)
        distances[j] = j;
    for (size_t i = 0; i < MAX_COMPARED_LENGTH && first[i]; i++) {
        size_t diagonal = distances[0]++;
        for (size_t j = 1; j <= second_length; j++) {
            size_t substitution_cost =
                diagonal + (fold_ascii_case(first[i]) != fold_ascii_case(second[j - 1]));
            diagonal = distances[j];
            distances[j] = lw_min(substitution_cost, lw_min(distances[j], distances[j - 1]) + 1);
        }
    }
    return distances[second_length];
}
