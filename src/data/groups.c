#include "data/groups.h"

#include "base/memory.h"

enum { MIN_DISTINCT_INPUTS = 20, MIN_DISTINCT_EXAMPLES = 8, MAX_COPY_COUNT = 3, BLOCK_COUNT = 10 };

/* Sets first_indices[i] to the first example whose key equals that of example i. */
static lw_status find_first_occurrences(const lw_example_key *keys, size_t count,
                                        bool compares_targets, size_t *first_indices,
                                        size_t *distinct_count, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set distinct_keys = {0};
    LW_OWNED size_t *first_by_key = lw_alloc_zeroed(count, sizeof *first_by_key);
    if (!first_by_key)
        return lw_fail_out_of_memory(error);
    size_t key_size = compares_targets ? sizeof *keys : sizeof keys->input_hash;
    for (size_t i = 0; i < count; i++) {
        size_t known_count = distinct_keys.count;
        size_t index = lw_string_set_add_bytes(&distinct_keys, (const char *)&keys[i], key_size);
        if (index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (index == known_count)
            first_by_key[index] = i;
        first_indices[i] = first_by_key[index];
    }
    *distinct_count = distinct_keys.count;
    return LW_OK;
}

/* Equal inputs are duplicates, with two exceptions in which the targets must be equal too. With a
 * group column, a replicate would leak information from its group into another. And a few frequent
 * combinations are machine settings, which recur in production. */
lw_status lw_group_duplicates(const lw_example_key *keys, size_t count, bool has_classes,
                              size_t **groups, size_t *duplicate_count, lw_error *error) {
    LW_OWNED size_t *first_indices = lw_alloc_zeroed(count, sizeof *first_indices);
    if (!first_indices)
        return lw_fail_out_of_memory(error);
    size_t distinct_count;
    *duplicate_count = 0;
    LW_TRY(find_first_occurrences(keys, count, *groups != NULL, first_indices, &distinct_count,
                                  error));
    if (distinct_count < MIN_DISTINCT_INPUTS && count > MAX_COPY_COUNT * distinct_count) {
        LW_TRY(find_first_occurrences(keys, count, true, first_indices, &distinct_count, error));
        if (has_classes || distinct_count < MIN_DISTINCT_EXAMPLES)
            return LW_OK;
    }
    *duplicate_count = count - distinct_count;
    for (size_t i = 0; *groups && i < count; i++)
        (*groups)[i] = (*groups)[first_indices[i]];
    if (!*groups && *duplicate_count)
        *groups = lw_move_pointer(&first_indices);
    return LW_OK;
}

lw_example_key lw_get_example_key(const lw_examples *examples, size_t example) {
    return (lw_example_key){.input_hash = lw_hash_example(examples, example),
                            .target = examples->labels    ? (double)examples->labels[example]
                                      : examples->targets ? examples->targets[example]
                                                          : 0};
}

lw_status lw_group_duplicate_examples(lw_examples *examples, size_t *duplicate_count,
                                      lw_error *error) {
    LW_OWNED lw_example_key *keys = lw_alloc_zeroed(examples->count, sizeof *keys);
    if (!keys)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < examples->count; i++)
        keys[i] = lw_get_example_key(examples, i);
    return lw_group_duplicates(keys, examples->count, examples->labels != NULL, &examples->groups,
                               duplicate_count, error);
}

typedef struct {
    size_t group; /* of its examples; LW_NONE if they are in several */
    size_t example_count;
    size_t moved_count;
} class_extent;

lw_status lw_split_confined_classes(lw_examples *examples, lw_indices usable,
                                    const char *group_name, const lw_context *context,
                                    lw_error *error) {
    LW_OWNED class_extent *extents = lw_alloc_zeroed(examples->classes.count, sizeof *extents);
    if (!extents)
        return lw_fail_out_of_memory(error);
    size_t first_new_group = 0;
    for (size_t i = 0; i < examples->count; i++)
        first_new_group = lw_max(first_new_group, examples->groups[i] + 1);
    for (size_t i = 0; i < usable.count; i++) {
        class_extent *extent = &extents[examples->labels[usable.indices[i]]];
        size_t group = examples->groups[usable.indices[i]];
        extent->group = !extent->example_count++ || group == extent->group ? group : LW_NONE;
    }
    for (size_t i = 0; i < usable.count; i++) {
        size_t label = examples->labels[usable.indices[i]];
        class_extent *extent = &extents[label];
        if (extent->group == LW_NONE)
            continue;
        examples->groups[usable.indices[i]] =
            first_new_group + label * BLOCK_COUNT +
            extent->moved_count * BLOCK_COUNT / extent->example_count;
        if (++extent->moved_count != 2)
            continue;
        examples->has_split_groups = true;
        lw_log_note(context,
                    "all %zu examples of class '%s' have the same '%s', so the class is validated "
                    "within that group, and its error on a new group may be higher",
                    extent->example_count, lw_string_set_get(&examples->classes, label),
                    group_name);
    }
    return LW_OK;
}
