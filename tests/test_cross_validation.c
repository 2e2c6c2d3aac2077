/* The cross-validation driver and the conformal quantile. */
#include "support.h"

#include "validation/cross_validation.h"

enum { FOLD_COUNT = 4, FOLD_SIZE = 5, ROW_COUNT = FOLD_COUNT * FOLD_SIZE, FIRST_EXAMPLE = 100 };

static lw_status check_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    (void)error;
    size_t *visit_count = user_data;
    assert_int_equal(fold->fold_index, (*visit_count)++);
    assert_int_equal(fold->output_offset, fold->fold_index * FOLD_SIZE);
    assert_int_equal(fold->validation_indices.count, FOLD_SIZE);
    assert_int_equal(fold->training_indices.count, ROW_COUNT - FOLD_SIZE);
    for (size_t i = 0; i < FOLD_SIZE; i++) {
        size_t row = fold->validation_rows.indices[i];
        assert_int_equal(row % FOLD_COUNT, fold->fold_index);
        assert_int_equal(fold->validation_indices.indices[i], FIRST_EXAMPLE + row);
    }
    for (size_t i = 0; i < fold->training_rows.count; i++)
        assert_int_not_equal(fold->training_rows.indices[i] % FOLD_COUNT, fold->fold_index);
    return LW_OK;
}

static size_t count_callbacks(lw_fold_limits limits) {
    size_t example_indices[ROW_COUNT];
    size_t fold_indices[ROW_COUNT];
    for (size_t row = 0; row < ROW_COUNT; row++) {
        example_indices[row] = FIRST_EXAMPLE + row;
        fold_indices[row] = row % FOLD_COUNT;
    }
    lw_folds folds = {.example_indices = {.indices = example_indices, .count = ROW_COUNT},
                      .fold_indices = fold_indices,
                      .fold_count = FOLD_COUNT};
    size_t visit_count = 0;
    assert_ok(lw_run_cross_validation(&folds, limits, check_fold, &visit_count, NULL, NULL));
    assert_int_equal(lw_count_visited_folds(&folds, limits), visit_count);
    return visit_count;
}

TEST(driver_visits_folds_within_limits) {
    assert_int_equal(count_callbacks((lw_fold_limits){0}), FOLD_COUNT);
    assert_int_equal(count_callbacks((lw_fold_limits){.max_fold_count = 1}), 1);
    assert_int_equal(count_callbacks((lw_fold_limits){.sufficient_example_count = 10}), 2);
    assert_int_equal(count_callbacks((lw_fold_limits){.sufficient_example_count = 11}), 3);
}

TEST(conformal_quantile_has_finite_sample_correction) {
    double scores[] = {10, 9, 8, 7, 6, 5, 4, 3, 2, 1};
    assert_near(lw_compute_conformal_quantile(scores, LW_COUNT(scores), 0.8), 9, 0);
    assert_near(lw_compute_conformal_quantile(scores, LW_COUNT(scores), 0.99), 10, 0);
    assert_true(isnan(lw_compute_conformal_quantile(scores, 0, 0.9)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(driver_visits_folds_within_limits),
        cmocka_unit_test(conformal_quantile_has_finite_sample_correction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
