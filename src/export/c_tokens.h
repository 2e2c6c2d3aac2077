/* A tokenizer for the subset of C that the exported sources use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A slice of NUL-terminated source text. Its length is 0 at the end of the text. */
typedef struct {
    const char *start;
    size_t length;
} lw_c_token;

/* Returns the token after `previous`, skipping white space and comments. A token is an identifier,
 * a run of digits and letters, a string or character literal, "->" or one other character. */
lw_c_token lw_read_next_c_token(lw_c_token previous);
/* Returns whether two tokens have the same text. */
bool lw_c_tokens_match(lw_c_token first, lw_c_token second);
/* Returns whether the text of `token` is `text`. */
bool lw_c_token_equals(lw_c_token token, const char *text);
/* Returns whether `token` is an identifier or a keyword. */
bool lw_is_c_identifier(lw_c_token token);
/* Returns 1 for an opening brace or parenthesis, -1 for a closing one, and otherwise 0. */
int lw_get_c_token_nesting(lw_c_token token);
/* Returns whether `character` may be part of an identifier. */
bool lw_is_c_identifier_character(char character);
