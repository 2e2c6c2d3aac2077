/* Regularized least squares, L-BFGS and k-means. */
#include "support.h"

#include "numerics/kmeans.h"
#include "numerics/lbfgs.h"
#include "numerics/linear_algebra.h"

/* Solves (X^T X + penalty I) w = v, and asserts that penalty w = v - X^T X w. */
static void assert_solution_satisfies_system(size_t row_count, size_t column_count) {
    const double penalty = 3;
    lw_random random = {row_count};
    LW_AUTO(lw_matrix_free)
    lw_matrix x = {.data = generate_random_floats(&random, row_count * column_count),
                   .row_count = row_count,
                   .column_count = column_count};
    LW_OWNED double *expected = generate_random_samples(&(lw_random){1}, column_count);
    LW_OWNED double *solution = generate_random_samples(&(lw_random){1}, column_count);
    LW_AUTO(lw_gram_free) lw_gram gram = {0};
    assert_ok(lw_gram_init(&gram, &x, 2, NULL));
    assert_ok(lw_gram_solve(&gram, penalty, 1, solution, NULL));
    for (size_t row = 0; row < row_count; row++) {
        const float *values = x.data + row * column_count;
        double dot_product = 0;
        for (size_t column = 0; column < column_count; column++)
            dot_product += values[column] * solution[column];
        for (size_t column = 0; column < column_count; column++)
            expected[column] -= values[column] * dot_product;
    }
    for (size_t column = 0; column < column_count; column++)
        assert_near(penalty * solution[column], expected[column], 1e-4);
}

TEST(gram_solve_satisfies_system_in_primal_and_dual_form) {
    assert_solution_satisfies_system(300, 211);
    assert_solution_satisfies_system(205, 270);
    assert_solution_satisfies_system(1, 3);
}

TEST(cholesky_solve_rejects_singular_matrix) {
    lw_error error;
    assert_int_equal(lw_cholesky_solve(2, (double[]){1, 1, 1, 1}, 1, (double[]){1, 2}, &error),
                     LW_BAD_DATA);
    assert_non_null(strstr(error.message, "positive definite 2 x 2"));
}

/* (x - 3)^2 + 10 (y + 1)^2 */
static double evaluate_quadratic(void *user_data, const double *point, double *gradient) {
    (void)user_data;
    gradient[0] = 2 * (point[0] - 3);
    gradient[1] = 20 * (point[1] + 1);
    return pow(point[0] - 3, 2) + 10 * pow(point[1] + 1, 2);
}

TEST(lbfgs_finds_minimum_of_quadratic) {
    double point[2] = {0};
    assert_true(lw_minimize_objective(evaluate_quadratic, NULL, 2, point, 50, 1e-12));
    assert_near(point[0], 3, 1e-5);
    assert_near(point[1], -1, 1e-5);
}

TEST(kmeans_selects_cluster_count_and_orders_clusters_by_size) {
    enum { ROW_COUNT = 60 };
    const size_t expected_clusters[] = {2, 1, 1, 0, 0, 0};
    lw_random random = {3};
    LW_AUTO(lw_matrix_free)
    lw_matrix x = {.data = generate_random_floats(&random, ROW_COUNT),
                   .row_count = ROW_COUNT,
                   .column_count = 1};
    for (size_t row = 0; row < ROW_COUNT; row++)
        x.data[row] += 100 * (float)expected_clusters[row % LW_COUNT(expected_clusters)];
    size_t actual_clusters[ROW_COUNT];
    assert_ok(lw_assign_clusters(&x, 0, NULL, actual_clusters, NULL));
    for (size_t row = 0; row < ROW_COUNT; row++)
        assert_int_equal(actual_clusters[row],
                         expected_clusters[row % LW_COUNT(expected_clusters)]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gram_solve_satisfies_system_in_primal_and_dual_form),
        cmocka_unit_test(cholesky_solve_rejects_singular_matrix),
        cmocka_unit_test(lbfgs_finds_minimum_of_quadratic),
        cmocka_unit_test(kmeans_selects_cluster_count_and_orders_clusters_by_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
