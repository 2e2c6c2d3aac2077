/* The ensemble weights, and their fallback to the best candidate. */
#include "support.h"

#include "training/ensemble.h"

enum { FOLD_COUNT = 5, FOLD_SIZE = 40, EXAMPLE_COUNT = FOLD_COUNT * FOLD_SIZE, CLASS_COUNT = 2 };

static size_t indices[EXAMPLE_COUNT];
static size_t fold_indices[EXAMPLE_COUNT];
static float scaled_targets[EXAMPLE_COUNT * CLASS_COUNT];
static float outputs[2][EXAMPLE_COUNT * CLASS_COUNT];
static float nested_outputs[EXAMPLE_COUNT * CLASS_COUNT];

static lw_out_of_fold_predictions create_predictions(const lw_examples *examples,
                                                     size_t output_count) {
    for (size_t i = 0; i < EXAMPLE_COUNT; i++) {
        indices[i] = i;
        fold_indices[i] = i / FOLD_SIZE;
    }
    return (lw_out_of_fold_predictions){
        .examples = examples,
        .validation_indices = {.indices = indices, .count = EXAMPLE_COUNT},
        .fold_indices = fold_indices,
        .fold_count = FOLD_COUNT,
        .output_count = output_count,
        .candidate_count = 2,
        .outputs = {outputs[0], outputs[1]}};
}

/* The target is 0. Candidate 0 has an RMSE of 1, and candidate 1 is exact but for the last fold. */
static double fit_regression_ensemble(size_t *groups, double weights[LW_MAX_CANDIDATES]) {
    for (size_t i = 0; i < EXAMPLE_COUNT; i++) {
        scaled_targets[i] = 0;
        outputs[0][i] = i % 2 ? 1 : -1;
        outputs[1][i] = i / FOLD_SIZE == FOLD_COUNT - 1 ? 4 : 0;
    }
    lw_examples examples = {.scaled_targets = scaled_targets, .groups = groups};
    lw_out_of_fold_predictions predictions = create_predictions(&examples, 1);
    predictions.allows_ensemble = true;
    assert_ok(lw_fit_ensemble_weights(&predictions, weights, NULL));
    lw_predict_nested_ensemble(&predictions, nested_outputs);
    double squared_sum = 0;
    for (size_t i = 0; i < EXAMPLE_COUNT; i++)
        squared_sum += pow(nested_outputs[i], 2);
    return sqrt(squared_sum / EXAMPLE_COUNT);
}

TEST(significantly_worse_ensemble_falls_back_to_best_candidate) {
    double weights[LW_MAX_CANDIDATES];
    double rmse = fit_regression_ensemble(NULL, weights);
    assert_true(rmse <= 1 && rmse > 0.9);
    assert_true(weights[0] > 0.85 && weights[1] > 0);
    assert_near(weights[0] + weights[1], 1, 1e-12);
}

TEST(difference_in_one_group_is_not_significant) {
    double weights[LW_MAX_CANDIDATES];
    assert_true(fit_regression_ensemble(fold_indices, weights) > 1.5);
}

/* Uncorrelated residuals with the variances 1 and 16 give candidate 1 a weight of about 1 / 17. */
TEST(largest_member_needs_a_higher_weight) {
    for (size_t i = 0; i < EXAMPLE_COUNT; i++) {
        scaled_targets[i] = 0;
        outputs[0][i] = i % 2 ? 1 : -1;
        outputs[1][i] = i / 2 % 2 ? 4 : -4;
    }
    lw_examples examples = {.scaled_targets = scaled_targets};
    for (size_t largest = 0; largest < 2; largest++) {
        lw_out_of_fold_predictions predictions = create_predictions(&examples, 1);
        predictions.allows_ensemble = true;
        predictions.parameter_counts[largest] = 1000;
        double weights[LW_MAX_CANDIDATES];
        assert_ok(lw_fit_ensemble_weights(&predictions, weights, NULL));
        assert_near(weights[1], largest ? 0 : 1.0 / 17, 1e-3);
    }
}

/* Candidate 0 has the lower squared error, but candidate 1 has half the error rate. */
TEST(classifiers_are_compared_by_error_rate) {
    for (size_t i = 0; i < EXAMPLE_COUNT; i++) {
        float probabilities[] = {i % 5 ? 1 : 0.49F, i % 10 ? 1 : 0};
        scaled_targets[CLASS_COUNT * i] = 1;
        scaled_targets[CLASS_COUNT * i + 1] = 0;
        for (size_t candidate = 0; candidate < 2; candidate++) {
            outputs[candidate][CLASS_COUNT * i] = probabilities[candidate];
            outputs[candidate][CLASS_COUNT * i + 1] = 1 - probabilities[candidate];
        }
    }
    lw_examples examples = {.scaled_targets = scaled_targets};
    lw_out_of_fold_predictions predictions = create_predictions(&examples, CLASS_COUNT);
    predictions.has_one_hot_targets = true;
    double weights[LW_MAX_CANDIDATES];
    assert_ok(lw_fit_ensemble_weights(&predictions, weights, NULL));
    assert_near(weights[1], 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(significantly_worse_ensemble_falls_back_to_best_candidate),
        cmocka_unit_test(largest_member_needs_a_higher_weight),
        cmocka_unit_test(difference_in_one_group_is_not_significant),
        cmocka_unit_test(classifiers_are_compared_by_error_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
