/* Copying, validating and comparing strings. */
#pragma once

#include "base/buffer.h"

/* Returns a copy of `string` that the caller frees, or NULL if out of memory. */
char *lw_copy_string(const char *string);
/* As lw_copy_string, for the first `length` bytes of `string`. */
char *lw_copy_prefix(const char *string, size_t length);
/* Frees the owned `*string` and replaces it with a copy of `value`, which may be NULL. Returns
 * false if out of memory. */
bool lw_set_string(char **string, const char *value);

/* Tests whether `length` bytes are valid UTF-8. */
bool lw_is_utf8(const char *bytes, size_t length);
/* Appends the normalized form in which names are compared: Unicode NFKC case folding, with runs of
 * spaces and tabs collapsed to one space and trimmed at both ends. */
void lw_buffer_append_folded(lw_buffer *buffer, const char *name);
/* Tests whether two names have the same normalized form. */
bool lw_is_same_name(const char *first_name, const char *second_name);
/* Tests whether `name` matches an item of the comma-separated `list`, as in lw_is_same_name. */
bool lw_list_contains_name(const char *list, const char *name);
/* Tests whether the `length` bytes of `word` equal one of `keywords`, such as "a|b|c", ignoring
 * ASCII case. */
bool lw_matches_keyword(const char *word, size_t length, const char *keywords);
/* Returns the Levenshtein distance between the first 100 bytes of each string, ignoring ASCII
 * case. */
size_t lw_compute_edit_distance(const char *first, const char *second);
