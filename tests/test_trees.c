/* Randomized trees, and their conversion to a forest node. */
#include "graph_support.h"

#include "methods/trees/forest.h"

enum { EXAMPLE_COUNT = 150, FEATURE_COUNT = 3, OUTPUT_COUNT = 2, TREE_COUNT = 11 };

typedef struct {
    lw_matrix x; /* [feature][example] */
    lw_matrix y; /* [output][example] */
    lw_forest forest;
} forest_fixture;

static void free_fixture(forest_fixture *fixture) {
    lw_matrix_free(&fixture->x);
    lw_matrix_free(&fixture->y);
    lw_forest_free(&fixture->forest);
}

static lw_matrix generate_matrix(lw_random *random, size_t row_count) {
    return (lw_matrix){.data = generate_random_floats(random, row_count * EXAMPLE_COUNT),
                       .row_count = row_count,
                       .column_count = EXAMPLE_COUNT};
}

/* Fits trees of unlimited depth to random data. */
static forest_fixture create_fixture(void) {
    lw_random random = {9};
    forest_fixture fixture = {.x = generate_matrix(&random, FEATURE_COUNT)};
    fixture.y = generate_matrix(&random, OUTPUT_COUNT);
    uint32_t examples[EXAMPLE_COUNT];
    for (uint32_t example = 0; example < EXAMPLE_COUNT; example++)
        examples[example] = example;
    lw_tree_request request = {.x = &fixture.x,
                               .y = &fixture.y,
                               .output_count = OUTPUT_COUNT,
                               .candidate_feature_count = 2,
                               .min_split_size = 2,
                               .max_depth = SIZE_MAX};
    assert_ok(lw_forest_init(&fixture.forest, TREE_COUNT, NULL));
    for (size_t index = 0; index < TREE_COUNT; index++)
        lw_tree_fit(&fixture.forest.trees[index], &request, examples, EXAMPLE_COUNT, &random);
    return fixture;
}

/* Returns a graph whose node 1 is the forest. */
static lw_graph create_forest_graph(const lw_forest *forest, size_t min_split_size) {
    lw_graph graph = {0};
    add_unscaled_resample_node(&graph, FEATURE_COUNT, 1, 1, LW_PAD_MASKED);
    assert_ok(lw_add_forest(&graph, forest, OUTPUT_COUNT, min_split_size, 1.0 / TREE_COUNT, NULL));
    assert_true(lw_op_forest.validate_tensors(&graph.nodes[1]));
    return graph;
}

static float *predict_example(lw_graph *graph, const lw_matrix *x, size_t example) {
    double features[FEATURE_COUNT];
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++)
        features[feature] = x->data[feature * EXAMPLE_COUNT + example];
    return predict_curve(graph, features, 1);
}

TEST(unpruned_forest_reproduces_training_targets) {
    LW_AUTO(free_fixture) forest_fixture fixture = create_fixture();
    LW_AUTO(lw_graph_free) lw_graph graph = create_forest_graph(&fixture.forest, 0);
    for (size_t example = 0; example < EXAMPLE_COUNT; example++) {
        LW_OWNED float *actual = predict_example(&graph, &fixture.x, example);
        for (size_t output = 0; output < OUTPUT_COUNT; output++)
            assert_near(actual[output], fixture.y.data[output * EXAMPLE_COUNT + example], 1e-5);
    }
}

TEST(pruned_forest_node_matches_tree_traversal) {
    const size_t min_split_size = 9;
    LW_AUTO(free_fixture) forest_fixture fixture = create_fixture();
    LW_AUTO(lw_graph_free) lw_graph graph = create_forest_graph(&fixture.forest, min_split_size);
    for (size_t example = 0; example < EXAMPLE_COUNT; example++) {
        LW_OWNED float *actual = predict_example(&graph, &fixture.x, example);
        double expected = 0;
        for (size_t index = 0; index < TREE_COUNT; index++) {
            const lw_tree *tree = &fixture.forest.trees[index];
            size_t leaf = lw_tree_find_leaf(tree, &fixture.x, example, min_split_size);
            expected += tree->means[OUTPUT_COUNT * leaf + 1] / TREE_COUNT;
        }
        assert_near(actual[1], expected, 1e-5);
    }
}

TEST(forest_validation_rejects_cycle) {
    LW_AUTO(free_fixture) forest_fixture fixture = create_fixture();
    for (size_t min_split_size = 0; min_split_size <= 9; min_split_size += 9) {
        LW_AUTO(lw_graph_free)
        lw_graph graph = create_forest_graph(&fixture.forest, min_split_size);
        int32_t *splits = lw_graph_get_tensor_data(&graph, 1, LW_FOREST_SPLITS);
        splits[1] = 0; /* the first split node becomes its own left child */
        assert_false(lw_op_forest.validate_tensors(&graph.nodes[1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpruned_forest_reproduces_training_targets),
        cmocka_unit_test(pruned_forest_node_matches_tree_traversal),
        cmocka_unit_test(forest_validation_rejects_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
