/* Navigation of JSON tokens, and their conversion to cells. */
#pragma once

#include "readers/json/tokenizer.h"
#include "readers/read_request.h"

/* Returns the token that follows `token` and all its descendants. */
static inline const lw_token *lw_token_skip_subtree(const lw_token *token) {
    return token + token->subtree_size;
}

/* Returns the value of the first member whose key is one of `names` ("a|b"), ignoring letter case.
 * Returns NULL if there is none, or if `object` is NULL or not an object. */
const lw_token *lw_token_find_member(const lw_token *object, const char *names);
/* Stores the value of `token` in `row` of `column`. Returns false if out of memory. */
bool lw_store_token(const lw_token *token, const lw_read_request *request, lw_column *column,
                    size_t row);
