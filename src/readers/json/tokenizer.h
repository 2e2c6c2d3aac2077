/* Parses JSON to a flat array of tokens, with RapidJSON. Data files do not use Jansson, which is
 * several times slower on numbers, and can neither preserve their digits nor parse NaN. */
#pragma once

#include "linewise.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { LW_MAX_JSON_DEPTH = 64 };

typedef enum {
    LW_JSON_NULL,
    LW_JSON_NUMBER,
    LW_JSON_STRING,
    LW_JSON_ARRAY,
    LW_JSON_OBJECT
} lw_token_kind;

/* An array token is followed by its items, and an object token by alternating keys and values.
 * true and false are strings. */
typedef struct {
    const char *text;           /* NUL-terminated for a string, but not for a number */
    unsigned length;            /* bytes of `text`, or the number of items or members */
    unsigned subtree_size : 29; /* the number of tokens, including this one */
    unsigned kind : 3;
} lw_token;

typedef struct {
    lw_token *items; /* owned; release with free() */
    size_t count;
    size_t capacity;
} lw_tokens;

/* Parses consecutive top-level values as the items of one array, into the zeroed `tokens`. They
 * point into `text`, which is modified. On LW_BAD_DATA, writes the byte offset of the error and its
 * static `reason`, which is NULL if the nesting exceeds LW_MAX_JSON_DEPTH. */
lw_status lw_tokenize_json(char *text, lw_tokens *tokens, size_t *error_offset,
                           const char **reason);

#ifdef __cplusplus
}
#endif
