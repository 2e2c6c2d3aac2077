/* Compares every kernel set that the CPU supports with scalar reference code in double precision.
 */
#include "support.h"

#include "kernels/kernels.h"

#define EACH_SET(kernels) for (size_t set = 0; ((kernels) = lw_get_kernels(set)); set++)

static void check_gemm(const lw_kernels *kernels, lw_random *random, size_t row_count,
                       size_t column_count, size_t depth) {
    bool is_packed = lw_random_draw_index(random, 2);
    bool is_transposed = lw_random_draw_index(random, 2);
    size_t addend_stride = lw_random_draw_index(random, 2) * column_count;
    bool has_addend = lw_random_draw_index(random, 3);
    size_t stride = column_count + 1;
    LW_OWNED float *a = generate_random_floats(random, row_count * depth);
    LW_OWNED float *b = generate_random_floats(random, depth * column_count);
    LW_OWNED float *addend = generate_random_floats(random, row_count * column_count);
    LW_OWNED float *packed = generate_random_floats(
        random, lw_get_packed_size(kernels->panel_width, depth, column_count));
    LW_OWNED float *c = lw_alloc_zeroed(row_count * stride, sizeof *c);
    lw_pack_matrix(kernels->panel_width, depth, column_count, b, column_count, 1, packed);
    lw_gemm gemm = {.row_count = row_count,
                    .column_count = column_count,
                    .depth = depth,
                    .a = a,
                    .a_row_stride = is_transposed ? 1 : depth,
                    .a_column_stride = is_transposed ? row_count : 1,
                    .b = is_packed ? packed : b,
                    .b_row_stride = is_packed ? kernels->panel_width : column_count,
                    .b_panel_stride =
                        is_packed ? depth * kernels->panel_width : kernels->panel_width,
                    .b_paired = NULL,
                    .addend = {has_addend ? addend : NULL, addend_stride},
                    .c = {c, stride},
                    .last_panel_first = lw_random_draw_index(random, 2)};
    kernels->multiply_matrices(&gemm);
    for (size_t m = 0; m < row_count; m++) {
        for (size_t n = 0; n < column_count; n++) {
            double sum = has_addend ? addend[m * addend_stride + n] : 0;
            for (size_t k = 0; k < depth; k++)
                sum += (double)a[m * gemm.a_row_stride + k * gemm.a_column_stride] *
                       b[k * column_count + n];
            assert_near(c[m * stride + n], sum, 1e-6 * (double)(depth + 4));
        }
        assert_true(c[m * stride + column_count] == 0);
    }
}

TEST(gemm_matches_reference_at_tile_boundaries) {
    lw_random random = {1};
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        for (size_t row_count = 1; row_count <= 18; row_count++)
            for (size_t column_count = 1;
                 column_count <= kernels->panel_width + kernels->lane_count + 1; column_count++)
                check_gemm(kernels, &random, row_count, column_count,
                           1 + lw_random_draw_index(&random, 9));
        for (size_t column_count = 1; column_count <= 9 * kernels->panel_width; column_count += 3)
            check_gemm(kernels, &random, 1, column_count, 5);
        check_gemm(kernels, &random, 270, 50, 131);
        check_gemm(kernels, &random, 9, 100, 600);
    }
}

TEST(paired_single_row_equals_batched_row) {
    const size_t row_count = 11;
    const size_t column_count = 217;
    const size_t depth = 300;
    lw_random random = {2};
    LW_OWNED float *a = generate_random_floats(&random, row_count * depth);
    LW_OWNED float *b = generate_random_floats(&(lw_random){3}, depth * column_count);
    LW_OWNED float *original = generate_random_floats(&(lw_random){3}, depth * column_count);
    assert_false(lw_rows_are_paired(depth, column_count, b));
    lw_pair_rows(depth, column_count, b);
    assert_true(lw_rows_are_paired(depth, column_count, b));
    for (size_t i = 0; i < depth * column_count; i++)
        assert_near(b[i], original[i], fabsf(original[i]) / 255);
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        size_t panel_width = kernels->panel_width;
        LW_OWNED float *packed =
            generate_random_floats(&random, lw_get_packed_size(panel_width, depth, column_count));
        LW_OWNED float *paired = generate_random_floats(
            &random, lw_get_packed_size(panel_width, depth / 2, column_count));
        LW_OWNED float *c = generate_random_floats(&random, (row_count + 1) * column_count);
        lw_pack_matrix(panel_width, depth, column_count, b, column_count, 1, packed);
        lw_pack_matrix(panel_width, depth / 2, column_count, b, 2 * column_count, 1, paired);
        lw_gemm gemm = {.row_count = row_count,
                        .column_count = column_count,
                        .depth = depth,
                        .a = a,
                        .a_row_stride = depth,
                        .a_column_stride = 1,
                        .b = packed,
                        .b_row_stride = panel_width,
                        .b_panel_stride = depth * panel_width,
                        .b_paired = paired,
                        .addend = {0},
                        .c = {c, column_count}};
        kernels->multiply_matrices(&gemm);
        gemm.row_count = 1;
        gemm.c.data = c + row_count * column_count;
        kernels->multiply_matrices(&gemm);
        assert_memory_equal(c, gemm.c.data, column_count * sizeof *c);
    }
}

TEST(tanh_has_small_relative_error) {
    enum { COUNT = 4001 };
    static float x[COUNT];
    static float zeros[COUNT];
    static float h[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = (i % 2 ? 1.0F : -1.0F) * powf(10, -6 + 9.0F * (float)i / COUNT);
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        kernels->cell_forward[LW_CELL_RNN](&(lw_cell_step){
            .row_count = 1, .unit_count = COUNT, .projected = {x}, .gates = {zeros}, .h = {h}});
        for (int i = 0; i < COUNT; i++)
            assert_near(h[i], tanh((double)x[i]), 5e-7 * fabs(tanh((double)x[i])));
    }
}

static double compute_sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* `x` and `r` are the input and recurrent projections, with their gates stored consecutively. */
static double compute_next_state(lw_cell_type cell, const float *x, const float *r,
                                 size_t unit_count, double h, double c) {
    double first = compute_sigmoid(x[0] + r[0]);
    double second = compute_sigmoid(x[unit_count] + r[unit_count]);
    if (cell == LW_CELL_GRU)
        return (1 - second) * tanh(x[2 * unit_count] + first * r[2 * unit_count]) + second * h;
    return compute_sigmoid(x[3 * unit_count] + r[3 * unit_count]) *
           tanh(second * c + first * tanh((double)x[2 * unit_count] + r[2 * unit_count]));
}

TEST(recurrent_cells_match_reference_equations) {
    lw_random random = {4};
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        for (size_t unit_count = 1; unit_count <= 35; unit_count++) {
            for (lw_cell_type cell = LW_CELL_GRU; cell <= LW_CELL_LSTM; cell++) {
                LW_OWNED float *x = generate_random_floats(&random, 4 * unit_count);
                LW_OWNED float *r =
                    generate_random_floats(&(lw_random){unit_count}, 4 * unit_count);
                LW_OWNED float *gates =
                    generate_random_floats(&(lw_random){unit_count}, 4 * unit_count);
                LW_OWNED float *previous = generate_random_floats(&random, 2 * unit_count);
                LW_OWNED float *h = lw_alloc_zeroed(unit_count, sizeof *h);
                LW_OWNED float *memory = lw_alloc_zeroed(unit_count, sizeof *memory);
                for (size_t i = 0; i < 4 * unit_count; i++)
                    x[i] *= 6;
                kernels->cell_forward[cell](
                    &(lw_cell_step){.row_count = 1,
                                    .unit_count = unit_count,
                                    .projected = {x},
                                    .gates = {gates},
                                    .h_previous = {previous},
                                    .h = {h},
                                    .memory_previous = {previous + unit_count},
                                    .memory = {memory}});
                for (size_t i = 0; i < unit_count; i++)
                    assert_near(h[i],
                                compute_next_state(cell, x + i, r + i, unit_count, previous[i],
                                                   previous[unit_count + i]),
                                1e-6);
            }
        }
    }
}

TEST(dropout_matches_rate_and_mask_across_kernel_sets) {
    enum { COUNT = 20003 };
    static float ones[COUNT];
    static float first[COUNT];
    static float out[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        ones[i] = 1;
    lw_get_kernels(0)->apply_dropout(COUNT, 7, 0.2F, ones, first);
    double dropped_count = 0;
    double adjacent_count = 0;
    for (size_t i = 1; i < COUNT; i++) {
        assert_true(first[i] == 0 || first[i] == 1.25F);
        dropped_count += first[i] == 0;
        adjacent_count += first[i] == 0 && first[i - 1] == 0;
    }
    assert_near(dropped_count / COUNT, 0.2, 0.01);
    assert_near(adjacent_count / COUNT, 0.04, 0.006);
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        kernels->apply_dropout(COUNT, 7, 0.2F, ones, out);
        assert_memory_equal(out, first, sizeof out);
    }
}

TEST(adam_and_sum_of_squares_match_reference) {
    const size_t count = 37;
    const lw_kernels *kernels;
    EACH_SET (kernels) {
        LW_OWNED float *previous = generate_random_floats(&(lw_random){5}, 4 * count);
        LW_OWNED float *updated = generate_random_floats(&(lw_random){5}, 4 * count);
        for (size_t i = 2 * count; i < 3 * count; i++)
            previous[i] = updated[i] = fabsf(previous[i]);
        kernels->apply_adam(count,
                            &(lw_adam_step){.gradient_scale = 0.5F,
                                            .beta1 = 0.9F,
                                            .beta2 = 0.99F,
                                            .learning_rate = 0.1F,
                                            .epsilon = 1e-3F},
                            updated, updated + count, updated + 2 * count, updated + 3 * count);
        double square_sum = 0;
        for (size_t i = 0; i < count; i++) {
            double g = 0.5 * previous[i];
            double first_moment = 0.9 * previous[count + i] + 0.1 * g;
            double second_moment = 0.99 * previous[2 * count + i] + 0.01 * g * g;
            assert_near(updated[3 * count + i],
                        previous[3 * count + i] - 0.1 * first_moment / (sqrt(second_moment) + 1e-3),
                        1e-5);
            square_sum += 4 * g * g;
        }
        assert_near(kernels->sum_squares(count, previous), square_sum, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_matches_reference_at_tile_boundaries),
        cmocka_unit_test(paired_single_row_equals_batched_row),
        cmocka_unit_test(tanh_has_small_relative_error),
        cmocka_unit_test(recurrent_cells_match_reference_equations),
        cmocka_unit_test(dropout_matches_rate_and_mask_across_kernel_sets),
        cmocka_unit_test(adam_and_sum_of_squares_match_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
