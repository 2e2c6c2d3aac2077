/* The assignment solver of selective assembly, against exhaustive search. */
#include "support.h"

#include "assembly/assignment.h"

enum { MAX_ASSEMBLY_COUNT = 6, MAX_SIZE_COUNT = 4 };

/* Returns the expected number of fits, or -1 if the assignment is infeasible. `encoded_assignment`
 * has one digit in base size_count + 1 per assembly: its size index, or size_count for none. */
static double compute_expected_fits(const lw_assignment_problem *problem,
                                    size_t encoded_assignment) {
    size_t base = problem->size_count + 1;
    size_t used_counts[MAX_SIZE_COUNT] = {0};
    double expected_fits = 0;
    for (size_t assembly = 0; assembly < problem->assembly_count;
         assembly++, encoded_assignment /= base) {
        size_t size_index = encoded_assignment % base;
        if (size_index == problem->size_count)
            continue;
        double probability =
            lw_compute_fit_probability(problem, assembly, problem->stock_sizes[size_index]);
        if (++used_counts[size_index] > problem->part_counts[size_index] ||
            probability < LW_MIN_FIT_PROBABILITY)
            return -1;
        expected_fits += probability;
    }
    return expected_fits;
}

static void assert_assignment_is_optimal(const lw_assignment_problem *problem) {
    size_t size_indices[MAX_ASSEMBLY_COUNT];
    assert_ok(lw_solve_assignment(problem, NULL, size_indices, NULL));
    size_t encoded_assignment = 0;
    size_t assignment_count = 1;
    for (size_t assembly = 0; assembly < problem->assembly_count; assembly++) {
        encoded_assignment +=
            assignment_count * lw_min(size_indices[assembly], problem->size_count);
        assignment_count *= problem->size_count + 1;
    }
    double optimum = 0;
    for (size_t candidate = 0; candidate < assignment_count; candidate++)
        optimum = fmax(optimum, compute_expected_fits(problem, candidate));
    assert_near(compute_expected_fits(problem, encoded_assignment), optimum, 1e-12);
}

TEST(assignment_matches_exhaustive_search) {
    lw_random random = {4};
    for (size_t trial = 0; trial < 400; trial++) {
        double required_sizes[MAX_ASSEMBLY_COUNT];
        double standard_deviations[MAX_ASSEMBLY_COUNT];
        double stock_sizes[MAX_SIZE_COUNT];
        size_t part_counts[MAX_SIZE_COUNT];
        lw_assignment_problem problem = {.required_sizes = required_sizes,
                                         .stock_sizes = stock_sizes,
                                         .part_counts = part_counts,
                                         .standard_deviations = standard_deviations};
        problem.assembly_count = lw_random_draw_index(&random, MAX_ASSEMBLY_COUNT + 1);
        problem.size_count = lw_random_draw_index(&random, MAX_SIZE_COUNT + 1);
        problem.tolerance = lw_random_draw_uniform(&random, 0.2, 2);
        for (size_t i = 0; i < problem.assembly_count; i++) {
            required_sizes[i] = trial % 3 ? lw_random_draw_uniform(&random, 0, 3)
                                          : (double)lw_random_draw_index(&random, 3);
            standard_deviations[i] = trial % 2 ? 0.3 : lw_random_draw_uniform(&random, 0.05, 1);
        }
        for (size_t i = 0; i < problem.size_count; i++) {
            stock_sizes[i] =
                (i ? stock_sizes[i - 1] : 0) + lw_random_draw_uniform(&random, 0.01, 1);
            part_counts[i] = lw_random_draw_index(&random, 3);
        }
        assert_assignment_is_optimal(&problem);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assignment_matches_exhaustive_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
