/* A codebook converts between a configuration's code and its meanings. A code has one segment for
 * each choice, in order, and all the segments of a choice have the same length:
 *
 *   {"column": "code", "choices": {"structure": {"001": "one-piece", "010": "two-piece"}, ...}} */
#pragma once

#include "base/json.h"
#include "data/table.h"

/* Creates `*codebook`, for the caller to release, from a `table` of strings with the columns
 * choice, code and meaning. `code_column` names the case base's column of codes. */
lw_status lw_codebook_create(const lw_table *table, const char *code_column, json_t **codebook,
                             lw_error *error);
/* Creates `*meanings`, for the caller to release: an object with each choice's meaning in `code`.
 */
lw_status lw_codebook_decode(const json_t *codebook, const char *code, json_t **meanings,
                             lw_error *error);
/* Encodes each row of `table` that has no code from its columns that are named as the choices, and
 * validates every code. */
lw_status lw_codebook_apply(const json_t *codebook, lw_table *table, lw_error *error);
/* Returns the name of the case base's column of codes, borrowed from `codebook`. */
const char *lw_codebook_get_code_column(const json_t *codebook);
/* Returns the name of the choice at `index`, borrowed from `codebook`; NULL past the last. */
const char *lw_codebook_get_choice_name(const json_t *codebook, size_t index);
