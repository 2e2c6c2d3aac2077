#include "data/target_values.h"

#include "base/memory.h"
#include "base/statistics.h"

size_t *lw_argsort_by_target(const lw_examples *examples, lw_indices indices) {
    LW_OWNED double *targets = lw_alloc_zeroed(indices.count, sizeof *targets);
    for (size_t i = 0; targets && i < indices.count; i++)
        targets[i] = examples->targets[indices.indices[i]];
    return targets ? lw_argsort_values(targets, indices.count) : NULL;
}

lw_status lw_rank_target_values(const lw_examples *examples, lw_indices indices,
                                size_t **value_ranks, size_t *value_count, lw_error *error) {
    LW_OWNED size_t *order = lw_argsort_by_target(examples, indices);
    *value_ranks = lw_alloc_zeroed(examples->count, sizeof **value_ranks);
    *value_count = 0;
    if (!order || !*value_ranks)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < indices.count; i++) {
        size_t example = indices.indices[order[i]];
        *value_count +=
            !i || examples->targets[example] != examples->targets[indices.indices[order[i - 1]]];
        (*value_ranks)[example] = *value_count - 1;
    }
    return LW_OK;
}
