/* Fingerprints of a model's training examples. A warm start must not validate on those examples,
 * which recur in a log file that has grown, and a station must not compare versions on them. */
#pragma once

#include "features/training_set.h"

/* A model other than a network stores fingerprints only up to this count; each takes 8 bytes. */
enum { LW_MAX_FINGERPRINTS = 100000 };

/* Sets `*fingerprints`, which the caller frees, to `previous_fingerprints` (may be NULL) followed
 * by one for each example of `set`. */
lw_status lw_compute_fingerprints(const char *previous_fingerprints, const lw_training_set *set,
                                  char **fingerprints, lw_error *error);
/* Writes to `is_match`, by example, whether `fingerprints` (may be NULL) contains it, and the
 * number of those to `match_count`. */
lw_status lw_find_fingerprinted_examples(const char *fingerprints, const lw_examples *examples,
                                         bool *is_match, size_t *match_count, lw_error *error);
