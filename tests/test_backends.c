/* The loss functions and the training backends. */
#include "support.h"

#include "backends/backend.h"

TEST(balanced_class_weights_give_each_class_equal_total_weight) {
    const size_t labels[] = {0, 0, 0, 1};
    lw_indices indices = {.indices = (size_t[]){0, 1, 2, 3}, .count = 4};
    LW_AUTO(lw_loss_free) lw_loss loss = {0};
    assert_ok(
        lw_loss_init_cross_entropy(&loss, labels, indices, 2, LW_CLASS_WEIGHTING_BALANCED, NULL));
    float gradient[2];
    const float logits[] = {0, logf(3)};
    assert_near(lw_loss_evaluate_example(&loss, 0, logits, 1, gradient), -log(0.25) * 2 / 3, 1e-6);
    assert_near(lw_loss_evaluate_example(&loss, 3, logits, 1, gradient), -log(0.75) * 2, 1e-6);
    assert_near(gradient[0], 2 * 0.25, 1e-6);
    assert_near(gradient[1], 2 * -0.25, 1e-6);
}

/* Builds a graph of two logits w x + b on one sample x, with zero weights. */
static void build_linear_classifier(lw_graph *graph) {
    lw_graph_add_node(graph,
                      (lw_node_spec){.op = &lw_op_resample, .settings = {1, 1, 1, LW_PAD_ZEROS}});
    lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_dense, .settings = {2}});
    *(double *)lw_graph_get_tensor_data(graph, 0, LW_RESAMPLE_SCALE) = 1;
}

/* The only example has class 0. By symmetry, the second logit's weights are the negated weights of
 * the first, so the reference Adam has two parameters. */
TEST(train_batch_applies_adam_to_clipped_gradient) {
    const double x = 3;
    const lw_step_config step = {.learning_rate = 0.05, .max_gradient_norm = 1.2};
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    build_linear_classifier(&graph);
    const lw_loss loss = {
        .output_count = 2, .labels = (size_t[]){0}, .class_weights = (float[]){1, 1}};
    const lw_session_config config = {
        .graph = &graph,
        .curves = &(lw_curve){.samples = &x, .step_count = 1, .channel_stride = 1},
        .loss = &loss,
        .max_batch_size = 3,
        .context = &(lw_context){.thread_count = 2}};
    const lw_backend *backend;
    void *session = NULL;
    assert_ok(lw_find_backend("cpu", &graph, &backend, NULL));
    assert_ok(backend->create_session(&config, &session, NULL));
    lw_indices batch = {.indices = (size_t[]){0, 0, 0}, .count = 3};
    double weights[2] = {0};
    double first_moments[2] = {0};
    double second_moments[2] = {0};
    for (int step_number = 1; step_number <= 8; step_number++) {
        double residual = 1 / (1 + exp(-2 * (weights[0] * x + weights[1]))) - 1;
        double scale = fmin(1, step.max_gradient_norm / (fabs(residual) * sqrt(2 * (x * x + 1))));
        for (size_t i = 0; i < 2; i++) {
            double gradient = scale * residual * (i ? 1 : x);
            first_moments[i] = 0.9 * first_moments[i] + 0.1 * gradient;
            second_moments[i] = 0.999 * second_moments[i] + 0.001 * gradient * gradient;
            weights[i] -= step.learning_rate * first_moments[i] / (1 - pow(0.9, step_number)) /
                          sqrt(second_moments[i] / (1 - pow(0.999, step_number)));
        }
        double mean_loss;
        double loss_sum;
        float actual_weights[4];
        assert_ok(backend->compute_loss(session, batch, &mean_loss, NULL));
        assert_ok(backend->train_batch(session, batch, &step, &loss_sum, NULL));
        assert_ok(backend->copy_weights(session, actual_weights, NULL));
        assert_near(mean_loss, -log(1 + residual), 1e-5);
        assert_near(loss_sum, 3 * mean_loss, 1e-5);
        assert_near(actual_weights[0], weights[0], 1e-5);
    }
    backend->destroy_session(session);
}

TEST(find_backend_rejects_unknown_name_and_unsupported_graph) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    build_linear_classifier(&graph);
    const lw_backend *backend;
    assert_ok(lw_find_backend(NULL, &graph, &backend, NULL));
    assert_string_equal(backend->name, "cpu");
    assert_int_equal(lw_find_backend("unknown", &graph, &backend, NULL), LW_BAD_CALL);
    lw_graph_add_node(&graph, (lw_node_spec){.op = &lw_op_softmax, .inputs = {1}});
    assert_int_equal(lw_find_backend(NULL, &graph, &backend, NULL), LW_BAD_DATA);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(balanced_class_weights_give_each_class_equal_total_weight),
        cmocka_unit_test(train_batch_applies_adam_to_clipped_gradient),
        cmocka_unit_test(find_backend_rejects_unknown_name_and_unsupported_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
