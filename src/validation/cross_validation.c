#include "validation/cross_validation.h"

#include "base/memory.h"
#include "base/statistics.h"

static void free_fold(lw_fold *fold) {
    lw_indices_free(&fold->training_indices);
    lw_indices_free(&fold->validation_indices);
    lw_indices_free(&fold->training_rows);
    lw_indices_free(&fold->validation_rows);
}

size_t lw_count_visited_folds(const lw_folds *folds, lw_fold_limits limits) {
    size_t max_fold_count = limits.max_fold_count ? limits.max_fold_count : SIZE_MAX;
    size_t sufficient_count =
        limits.sufficient_example_count ? limits.sufficient_example_count : SIZE_MAX;
    size_t fold_count = 0;
    for (size_t example_count = 0;
         fold_count < lw_min(folds->fold_count, max_fold_count) && example_count < sufficient_count;
         fold_count++)
        example_count += lw_folds_count_examples(folds, fold_count);
    return fold_count;
}

lw_status lw_run_cross_validation(const lw_folds *folds, lw_fold_limits limits,
                                  lw_fold_callback callback, void *user_data,
                                  const lw_context *context, lw_error *error) {
    size_t fold_count = lw_count_visited_folds(folds, limits);
    for (size_t fold_index = 0, output_offset = 0; fold_index < fold_count; fold_index++) {
        LW_AUTO(free_fold)
        lw_fold fold = {
            .fold_index = fold_index, .fold_count = fold_count, .output_offset = output_offset};
        if (limits.stage_name)
            LW_TRY(lw_report_progress(context, limits.stage_name,
                                      (double)fold_index / (double)fold_count,
                                      limits.stage_detail ? limits.stage_detail : "", error));
        LW_TRY(lw_folds_split_examples(folds, fold_index, &fold.training_indices,
                                       &fold.validation_indices, error));
        LW_TRY(lw_folds_split_rows(folds, fold_index, &fold.training_rows, &fold.validation_rows,
                                   error));
        LW_TRY(callback(&fold, user_data, error));
        output_offset += fold.validation_indices.count;
    }
    return LW_OK;
}

double lw_compute_conformal_quantile(double *scores, size_t score_count, double coverage) {
    if (!score_count)
        return NAN;
    return lw_compute_quantile(scores, score_count,
                               coverage * (double)(score_count + 1) / (double)score_count);
}
