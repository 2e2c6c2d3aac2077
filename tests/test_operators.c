/* One harness for every operator. It compares gradients with finite differences, the kernel sets
 * with each other, and the output of a single example with its output in a batch. */
#include "support.h"

#include "graph/executor.h"

enum { BATCH_SIZE = 9, CHANNELS = 3, STEPS = 36, FEATURES = 6, MAX_CASE_NODES = 4 };

/* Node 0 resamples the curves. Node 1 computes FEATURES features with trainable weights, so that
 * the gradient of an operator's input is tested too. */
typedef struct {
    lw_node_spec nodes[MAX_CASE_NODES];
    bool is_ragged;
} operator_case;

static const operator_case cases[] = {
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_RNN, 5}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_GRU, 19}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_LSTM, 17}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_GRU, 4, true}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_LSTM, 7}}}, .is_ragged = true},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_GRU, 7}}}, .is_ragged = true},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_LSTM, 3, true}}}, .is_ragged = true},
    {.nodes = {{&lw_op_dropout, {1}, {0.3}}}},
    {.nodes = {{&lw_op_step, {1}, {STEPS - 2}}}},
    {.nodes = {{&lw_op_dense, {1}, {5}}}},
    {.nodes = {{&lw_op_convolution, {1}, {2, 5, 5, 1}}}},
    {.nodes = {{&lw_op_convolution, {1}, {6, 17, 1, 4}}}},
    {.nodes = {{&lw_op_convolution, {1}, {1, 3, 4, 5}}}},
    {.nodes = {{&lw_op_convolution, {1}, {3, 2, 99, 1}}}},
    {.nodes = {{&lw_op_max_pool, {1}, {3}}}},
    {.nodes = {{&lw_op_relu, {1}}}},
    {.nodes = {{&lw_op_normalise, {1}, {2, 3, 2.5}}}},
    {.nodes = {{&lw_op_window, {1}, {3}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_GRU, 3}}, {&lw_op_join, {2, 1}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_RNN, FEATURES}},
               {&lw_op_mix, {1, 2}, {0.5, 2}},
               {&lw_op_mix, {3, 3}, {1, 3}},
               {&lw_op_mix, {4, 1}, {1, 1}}}},
    {.nodes = {{&lw_op_encoder, {1}, {3, 5, 7}}}},
    {.nodes = {{&lw_op_encoder, {1}, {1, 17, 18}}}},
    {.nodes = {{&lw_op_recurrent, {1}, {LW_CELL_RNN, 2}}, {&lw_op_decoder, {1, 2}, {2, 5, 19}}}},
    {.nodes = {{&lw_op_terms, {0}, {CHANNELS, 4, 5, 9}}}},
    {.nodes = {{&lw_op_forest, {1}, {11, 0, 3, 2}}}},
    {.nodes = {{&lw_op_likeness, {1}, {7, LW_KERNEL_MATERN, 2, 0.5}}}},
    /* These threshold their inputs, so they read node 0, which is equal in all kernel sets. */
    {.nodes = {{&lw_op_rocket, {0}, {3, 2, LW_MINIROCKET}}}},
    {.nodes = {{&lw_op_rocket, {0}, {3, 2, LW_MULTIROCKET}}}, .is_ragged = true},
    {.nodes = {{&lw_op_rocket, {0}, {2, 1, LW_HYDRA}}}},
    {.nodes = {{&lw_op_quantiles, {1}, {3, 4}}}},
    {.nodes = {{&lw_op_summary, {0}, {CHANNELS}}}},
    {.nodes = {{&lw_op_nearest, {1}, {19, 0.5}}}},
    {.nodes = {{&lw_op_temper, {1}, {1.5}}}},
    {.nodes = {{&lw_op_softmax, {1}}}},
    {.nodes = {{&lw_op_nearest_warped, {1}, {40, 3, 4}}}},
};

typedef struct {
    lw_graph graph;
    lw_curve curves[BATCH_SIZE];
    size_t output_size;
    float *loss_weights; /* the loss is their dot product with the outputs */
} test_fixture;

static void fill_tensors(lw_graph *graph, lw_random *random) {
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);) {
        lw_tensor *tensor = iterator.tensor;
        if (tensor->type == LW_F32)
            lw_tensor_init_uniform(tensor, random, 0.5);
        for (size_t i = 0; i < lw_tensor_count_elements(tensor); i++) {
            if (tensor->type == LW_F64)
                ((double *)tensor->data)[i] = lw_random_draw_uniform(random, 0.5, 1);
            if (tensor->type == LW_I32)
                ((int32_t *)tensor->data)[i] = (int32_t)lw_random_draw_index(random, 3) -
                                               (strcmp(tensor->name, "roots") == 0 ? 3 : 0);
        }
    }
}

static test_fixture create_fixture(const operator_case *test_case, const lw_kernels *kernels) {
    test_fixture fixture = {.graph = {.kernels = kernels}};
    lw_random random = {11};
    lw_graph_add_node(&fixture.graph,
                      (lw_node_spec){&lw_op_resample,
                                     {0},
                                     {CHANNELS, STEPS, 2,
                                      test_case->is_ragged ? LW_PAD_MASKED : LW_PAD_FIRST_SAMPLE}});
    lw_graph_add_node(&fixture.graph,
                      (lw_node_spec){&lw_op_recurrent, {0}, {LW_CELL_RNN, FEATURES}});
    for (size_t i = 0; i < MAX_CASE_NODES && test_case->nodes[i].op; i++)
        lw_graph_add_node(&fixture.graph, test_case->nodes[i]);
    assert_ok(lw_graph_check_status(&fixture.graph, NULL));
    fill_tensors(&fixture.graph, &random);
    for (size_t i = 0; i < BATCH_SIZE; i++) {
        /* Long padding would cause ties in max pooling, where the gradient is undefined. */
        size_t step_count = 2 * STEPS + 5 - (test_case->is_ragged ? 9 : 1) * (i * 5 % BATCH_SIZE);
        fixture.curves[i] =
            (lw_curve){.samples = generate_random_samples(&random, CHANNELS * step_count),
                       .step_count = step_count,
                       .channel_stride = step_count};
    }
    fixture.output_size = lw_shape_get_size(lw_graph_get_output_shape(&fixture.graph));
    fixture.loss_weights = generate_random_floats(&random, BATCH_SIZE * fixture.output_size);
    return fixture;
}

static void free_fixture(test_fixture *fixture) {
    for (size_t i = 0; i < BATCH_SIZE; i++)
        free((void *)fixture->curves[i].samples);
    free(fixture->loss_weights);
    lw_graph_free(&fixture->graph);
}

static bool has_backward(const test_fixture *fixture) {
    for (size_t i = 1; i < fixture->graph.node_count; i++)
        if (fixture->graph.nodes[i].needs_gradient && !fixture->graph.nodes[i].op->backward)
            return false;
    return fixture->graph.nodes[fixture->graph.node_count - 1].needs_gradient;
}

/* Returns the loss, and adds its gradient to `gradient` unless that is NULL. */
static double compute_loss(test_fixture *fixture, float *gradient) {
    LW_AUTO(lw_executor_free) lw_executor executor = {0};
    bool is_training = has_backward(fixture);
    assert_ok(lw_graph_pack_weights(&fixture->graph, is_training, NULL));
    assert_ok(lw_executor_init(
        &executor, &fixture->graph, BATCH_SIZE, is_training,
        NULL)); /* Fills the memory with NaN, to detect reads of uninitialized values. */
    memset(executor.memory, 0xff, executor.plan.byte_count);
    lw_executor_run_forward(&executor, fixture->curves, BATCH_SIZE, 5);
    double loss = 0;
    for (size_t i = 0; i < BATCH_SIZE * fixture->output_size; i++)
        loss +=
            (double)fixture->loss_weights[i] *
            lw_executor_get_output(&executor, i / fixture->output_size)[i % fixture->output_size];
    for (size_t i = 0; gradient && is_training && i < BATCH_SIZE; i++)
        memcpy(lw_executor_get_output_gradient(&executor, i),
               fixture->loss_weights + i * fixture->output_size,
               fixture->output_size * sizeof(float));
    if (gradient && is_training)
        lw_executor_run_backward(&executor, gradient);
    return loss;
}

TEST(every_operator_has_a_test_case) {
    for (size_t op = 0; lw_get_operator(op); op++) {
        bool is_covered = lw_get_operator(op) == &lw_op_resample;
        for (size_t i = 0; i < LW_COUNT(cases) * MAX_CASE_NODES; i++)
            is_covered |=
                cases[i / MAX_CASE_NODES].nodes[i % MAX_CASE_NODES].op == lw_get_operator(op);
        if (!is_covered)
            fail_msg("operator '%s' has no entry in cases[]", lw_get_operator(op)->name);
    }
}

/* A nondifferentiable point (ReLU, max) within the step invalidates a finite difference, so a match
 * at any of several step sizes suffices. */
static bool matches_finite_difference(test_fixture *fixture, float *weight, double gradient,
                                      double gradient_rms) {
    float original = *weight;
    bool agrees = false;
    for (int halvings = 0; halvings < 7 && !agrees; halvings++) {
        float step = ldexpf(8e-3F, -halvings);
        *weight = original + step;
        double upper_loss = compute_loss(fixture, NULL);
        *weight = original - step;
        double lower_loss = compute_loss(fixture, NULL);
        agrees = fabs((upper_loss - lower_loss) / (2 * step) - gradient) <
                 1e-2 * (fabs(gradient) + gradient_rms);
    }
    *weight = original;
    return agrees;
}

TEST(gradients_agree_with_finite_differences) {
    lw_random random = {3};
    for (const operator_case *test_case = cases; test_case < cases + LW_COUNT(cases); test_case++) {
        LW_AUTO(free_fixture) test_fixture fixture = create_fixture(test_case, lw_get_kernels(0));
        LW_OWNED float *gradient = lw_alloc_zeroed(fixture.graph.parameter_count, sizeof *gradient);
        compute_loss(&fixture, gradient);
        for (lw_tensor_iterator iterator = {.graph = &fixture.graph};
             has_backward(&fixture) && lw_tensor_iterator_advance(&iterator);) {
            if (!(iterator.tensor->flags & LW_TENSOR_TRAINABLE))
                continue;
            size_t count = lw_tensor_count_elements(iterator.tensor);
            const float *tensor_gradient = gradient + iterator.tensor->parameter_offset;
            double gradient_rms = sqrt(
                (double)fixture.graph.kernels->sum_squares(count, tensor_gradient) / (double)count);
            for (size_t trial = 0; trial < 12; trial++) {
                size_t i = trial ? lw_random_draw_index(&random, count) : count - 1;
                if (!matches_finite_difference(&fixture, (float *)iterator.tensor->data + i,
                                               tensor_gradient[i], gradient_rms))
                    fail_msg("case %td, node %zu, %s[%zu]: gradient %g differs from the finite "
                             "difference",
                             test_case - cases, iterator.node_index, iterator.tensor->name, i,
                             (double)tensor_gradient[i]);
            }
        }
    }
}

TEST(kernel_sets_give_equal_gradients) {
    for (const operator_case *test_case = cases; test_case < cases + LW_COUNT(cases); test_case++) {
        LW_AUTO(free_fixture) test_fixture reference = create_fixture(test_case, lw_get_kernels(0));
        size_t count = reference.graph.parameter_count;
        LW_OWNED float *expected = lw_alloc_zeroed(count, sizeof *expected);
        double loss = compute_loss(&reference, expected);
        double gradient_rms =
            sqrt((double)reference.graph.kernels->sum_squares(count, expected) / (double)count);
        for (size_t set = 1; lw_get_kernels(set); set++) {
            LW_AUTO(free_fixture)
            test_fixture other = create_fixture(test_case, lw_get_kernels(set));
            LW_OWNED float *gradient = lw_alloc_zeroed(count, sizeof *gradient);
            assert_near(compute_loss(&other, gradient), loss, 2e-4 + 1e-5 * fabs(loss));
            for (size_t i = 0; i < count; i++)
                assert_near(gradient[i], expected[i], 1e-4 * (fabsf(expected[i]) + gradient_rms));
        }
    }
}

TEST(output_does_not_depend_on_batch) {
    for (size_t set = 0; lw_get_kernels(set); set++) {
        for (const operator_case *test_case = cases; test_case < cases + LW_COUNT(cases);
             test_case++) {
            LW_AUTO(free_fixture)
            test_fixture fixture = create_fixture(test_case, lw_get_kernels(set));
            LW_AUTO(lw_executor_free) lw_executor batch_executor = {0};
            LW_AUTO(lw_executor_free) lw_executor single_executor = {0};
            assert_ok(lw_graph_pack_weights(&fixture.graph, false, NULL));
            assert_ok(
                lw_executor_init(&batch_executor, &fixture.graph, LW_MAX_PASS_SIZE, false, NULL));
            assert_ok(lw_executor_init(&single_executor, &fixture.graph, 1, false, NULL));
            lw_executor_run_forward(&batch_executor, fixture.curves, BATCH_SIZE, 0);
            for (size_t i = 0; i < BATCH_SIZE; i++) {
                lw_executor_run_forward(&single_executor, &fixture.curves[i], 1, 0);
                assert_memory_equal(lw_executor_get_output(&single_executor, 0),
                                    lw_executor_get_output(&batch_executor, i),
                                    fixture.output_size * sizeof(float));
            }
        }
    }
}

TEST(shape_error_names_expected_and_actual_values) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    lw_graph_add_node(&graph, (lw_node_spec){.op = &lw_op_resample, .settings = {2, 7, 1}});
    lw_graph_add_node(&graph, (lw_node_spec){.op = &lw_op_max_pool, .settings = {3}});
    lw_error error;
    assert_int_equal(lw_graph_check_status(&graph, &error), LW_BAD_DATA);
    assert_string_equal(error.message,
                        "invalid input of operator 'max_pool': expected an input step count "
                        "divisible by 'size'; got 7 steps of 2 features, size = 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_has_a_test_case),
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(kernel_sets_give_equal_gradients),
        cmocka_unit_test(output_does_not_depend_on_batch),
        cmocka_unit_test(shape_error_names_expected_and_actual_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
