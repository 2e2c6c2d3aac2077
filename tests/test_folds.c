/* Grouped and stratified fold assignment. */
#include "support.h"

#include "validation/folds.h"

enum { MAX_EXAMPLE_COUNT = 200, CLASS_COUNT = 4 };

/* Assigns the examples 0 to example_count - 1. `indices` receives them, for the folds to borrow. */
static lw_folds assign_all_examples(size_t *indices, size_t example_count,
                                    lw_split_constraints constraints, double validation_fraction,
                                    uint64_t seed) {
    for (size_t example = 0; example < example_count; example++)
        indices[example] = example;
    lw_folds folds;
    assert_ok(lw_assign_folds(&folds, (lw_indices){.indices = indices, .count = example_count},
                              constraints, validation_fraction, (lw_random){seed}, NULL));
    return folds;
}

TEST(folds_preserve_groups_and_leave_every_class_in_training) {
    lw_random random = {1};
    for (uint64_t trial = 0; trial < 300; trial++) {
        size_t example_count = 1 + lw_random_draw_index(&random, MAX_EXAMPLE_COUNT);
        size_t group_count = 1 + lw_random_draw_index(&random, example_count);
        size_t indices[MAX_EXAMPLE_COUNT];
        size_t groups[MAX_EXAMPLE_COUNT];
        size_t labels[MAX_EXAMPLE_COUNT];
        for (size_t i = 0; i < example_count; i++) {
            groups[i] = lw_random_draw_index(&random, group_count);
            labels[i] =
                lw_random_draw_index(&random, 1 + lw_random_draw_index(&random, CLASS_COUNT));
        }
        lw_split_constraints constraints = {
            .groups = groups, .strata = labels, .stratum_count = CLASS_COUNT};
        LW_AUTO(lw_folds_free)
        lw_folds folds = assign_all_examples(indices, example_count, constraints,
                                             lw_random_draw_uniform(&random, 0.05, 0.5), trial);
        for (size_t i = 0; i < example_count; i++) {
            bool is_class_in_training = folds.fold_indices[i] == LW_NONE;
            for (size_t j = 0; j < example_count; j++) {
                bool is_same_fold = folds.fold_indices[i] == folds.fold_indices[j];
                assert_true(groups[i] != groups[j] || is_same_fold);
                is_class_in_training |= labels[j] == labels[i] && !is_same_fold;
            }
            assert_true(is_class_in_training);
        }
    }
}

TEST(each_fold_has_validation_fraction_of_each_class) {
    size_t indices[MAX_EXAMPLE_COUNT];
    size_t labels[MAX_EXAMPLE_COUNT];
    for (size_t example = 0; example < MAX_EXAMPLE_COUNT; example++)
        labels[example] = example % 10 == 0;
    const lw_split_constraints constraints = {.strata = labels, .stratum_count = 2};
    const double fractions[] = {0.2, 0.3, 0.05};
    const size_t expected_fold_counts[] = {5, 3, 10};
    for (size_t trial = 0; trial < LW_COUNT(fractions); trial++) {
        LW_AUTO(lw_folds_free)
        lw_folds folds =
            assign_all_examples(indices, MAX_EXAMPLE_COUNT, constraints, fractions[trial], trial);
        assert_int_equal(folds.fold_count, expected_fold_counts[trial]);
        for (size_t fold = 0; fold < folds.fold_count; fold++) {
            double class_sizes[2] = {0};
            for (size_t example = 0; example < MAX_EXAMPLE_COUNT; example++)
                class_sizes[labels[example]] += folds.fold_indices[example] == fold;
            assert_near(class_sizes[0], 180 * fractions[trial], 1);
            assert_near(class_sizes[1], 20 * fractions[trial], 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_preserve_groups_and_leave_every_class_in_training),
        cmocka_unit_test(each_fold_has_validation_fraction_of_each_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
