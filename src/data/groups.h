/* Adjusts the groups of examples that a split must keep in one fold. */
#pragma once

#include "base/context.h"
#include "data/examples.h"

/* What duplicate detection compares. */
typedef struct {
    uint64_t input_hash;
    double target; /* a number or a class index; 0 if there is none */
} lw_example_key;

/* Moves each duplicate among `count` examples to the group of its first occurrence. If `*groups` is
 * NULL and there are duplicates, allocates the array for the caller to free, with one group for
 * each distinct example. */
lw_status lw_group_duplicates(const lw_example_key *keys, size_t count, bool has_classes,
                              size_t **groups, size_t *duplicate_count, lw_error *error);
/* Applies lw_group_duplicates to examples->groups. */
lw_status lw_group_duplicate_examples(lw_examples *examples, size_t *duplicate_count,
                                      lw_error *error);
/* Returns the hash of an example's samples, with its target. */
lw_example_key lw_get_example_key(const lw_examples *examples, size_t example);

/* A class within a single group is never in both a training and a validation set. Moves the
 * examples of each such class in `usable` to new groups of consecutive examples, and logs a note
 * that names the column `group_name`. */
lw_status lw_split_confined_classes(lw_examples *examples, lw_indices usable,
                                    const char *group_name, const lw_context *context,
                                    lw_error *error);
