#include "methods/trees/decision_tree.h"

#include <math.h>
#include <string.h>

typedef struct {
    lw_tree *tree;
    const lw_tree_request *request;
    const lw_kernels *kernels;
    lw_random random;
    uint32_t *feature_order; /* a permutation of the feature indices */

    /* Of the current node */
    size_t example_count;
    size_t class_count;      /* of the classes that occur in it */
    size_t *class_ends;      /* the end offset of each such class among its examples */
    float *centered_targets; /* [output][example_count] */
    float *values;           /* of the feature that is being tried */
    float *best_values;      /* of the best feature so far */
    uint32_t *right_examples;
} tree_builder;

/* Divides `memory` into the builder's buffers, and returns their size in bytes. With NULL it only
 * computes that size. */
static size_t allocate_buffers(tree_builder *builder, char *memory, size_t example_count) {
    const lw_tree_request *request = builder->request;
    lw_arena arena = {.block = memory};
    builder->class_ends = lw_arena_allocate(&arena, request->output_count, sizeof(size_t));
    builder->centered_targets = lw_arena_allocate(
        &arena, request->y ? request->output_count * example_count : 0, sizeof(float));
    builder->values = lw_arena_allocate(&arena, example_count, sizeof(float));
    builder->best_values = lw_arena_allocate(&arena, example_count, sizeof(float));
    builder->right_examples = lw_arena_allocate(&arena, example_count, sizeof(uint32_t));
    builder->feature_order = lw_arena_allocate(&arena, request->x->row_count, sizeof(uint32_t));
    return arena.used_bytes;
}

/* Writes the current node's `means`, and returns whether its targets differ. */
static bool load_targets(tree_builder *builder, const uint32_t *examples, float *means) {
    const lw_matrix *y = builder->request->y;
    const lw_kernels *kernels = builder->kernels;
    size_t example_count = builder->example_count;
    bool is_impure = false;
    for (size_t output = 0; output < y->row_count; output++) {
        float *targets = builder->centered_targets + output * example_count;
        float range[2];
        kernels->gather_values(example_count, y->data + output * y->column_count, examples, targets,
                               range);
        float mean = range[0] < range[1]
                         ? kernels->sum_weights_below(example_count, targets, INFINITY, targets) /
                               (float)example_count
                         : range[0];
        for (size_t i = 0; i < example_count; i++)
            targets[i] -= mean;
        means[output] = mean;
        is_impure |= range[0] < range[1];
    }
    return is_impure;
}

/* Writes the current node's class `frequencies`, and returns whether its labels differ. */
static bool load_labels(tree_builder *builder, const uint32_t *examples, float *frequencies) {
    const size_t *labels = builder->request->labels;
    memset(frequencies, 0, builder->request->output_count * sizeof *frequencies);
    builder->class_count = 0;
    for (size_t end = 1, start = 0; end <= builder->example_count; end++) {
        size_t label = labels[examples[start]];
        if (end < builder->example_count && labels[examples[end]] == label)
            continue;
        frequencies[label] = (float)(end - start) / (float)builder->example_count;
        builder->class_ends[builder->class_count++] = end;
        start = end;
    }
    return builder->class_count > 1;
}

/* A split's score is the sum over both children of (sum of targets)^2 / example count; greater is
 * better. The targets are centered, so the two sums differ only in sign. */
static float score_regression_split(const tree_builder *builder, float threshold) {
    const lw_kernels *kernels = builder->kernels;
    size_t example_count = builder->example_count;
    float left_count = kernels->sum_weights_below(example_count, builder->values, threshold, NULL);
    float squared_sums = 0;
    for (size_t output = 0; output < builder->request->y->row_count; output++) {
        float sum = kernels->sum_weights_below(example_count, builder->values, threshold,
                                               builder->centered_targets + output * example_count);
        squared_sums += sum * sum;
    }
    return squared_sums / left_count + squared_sums / ((float)example_count - left_count);
}

/* The same score for one-hot targets, which is the Gini criterion. */
static float score_classification_split(const tree_builder *builder, float threshold) {
    float left_count = 0;
    float left_squares = 0;
    float right_squares = 0;
    for (size_t index = 0, start = 0; index < builder->class_count; index++) {
        size_t class_size = builder->class_ends[index] - start;
        float left_size = builder->kernels->sum_weights_below(class_size, builder->values + start,
                                                              threshold, NULL);
        float right_size = (float)class_size - left_size;
        left_count += left_size;
        left_squares += left_size * left_size;
        right_squares += right_size * right_size;
        start += class_size;
    }
    return left_squares / left_count + right_squares / ((float)builder->example_count - left_count);
}

/* Swaps a random one of the remaining features to `position` of the feature order. If the matrix is
 * too large for the caches, it also prefetches the first values of that feature. */
static void draw_feature(tree_builder *builder, size_t position, const uint32_t *examples) {
    enum { MAX_CACHED_VALUES = 1 << 18, PREFETCH_COUNT = 48 };
    const lw_matrix *x = builder->request->x;
    uint64_t bits = lw_random_draw_bits(&builder->random) >> 32;
    size_t drawn_position = position + (size_t)(bits * (x->row_count - position) >> 32);
    uint32_t feature = builder->feature_order[drawn_position];
    builder->feature_order[drawn_position] = builder->feature_order[position];
    builder->feature_order[position] = feature;
    if (x->row_count * x->column_count > MAX_CACHED_VALUES)
        for (size_t i = 0; i < lw_min(builder->example_count, PREFETCH_COUNT); i++)
            __builtin_prefetch(x->data + feature * x->column_count + examples[i]);
}

/* Sets the feature and the threshold of `node`. Returns false if every feature is constant in it.
 */
static bool find_split(tree_builder *builder, const uint32_t *examples, lw_tree_node *node) {
    enum { PREFETCH_DISTANCE = 3 }; /* in features */
    const lw_tree_request *request = builder->request;
    const lw_matrix *x = request->x;
    /* All the splits of two examples have the same score. */
    size_t candidate_count = builder->example_count > 2 ? request->candidate_feature_count : 1;
    float best_score = -1;
    for (size_t position = 0, drawn_count = 0;
         position < x->row_count && (position < candidate_count || best_score < 0); position++) {
        while (drawn_count <
               lw_min(x->row_count, position + lw_min(candidate_count, PREFETCH_DISTANCE)))
            draw_feature(builder, drawn_count++, examples);
        uint32_t feature = builder->feature_order[position];
        uint64_t bits = lw_random_draw_bits(&builder->random);
        float range[2];
        builder->kernels->gather_values(builder->example_count, x->data + feature * x->column_count,
                                        examples, builder->values, range);
        if (!(range[0] < range[1]))
            continue;
        float threshold = range[0] + (range[1] - range[0]) * ((float)(bits & 0xffffff) * 0x1p-24F);
        threshold = threshold < range[1] ? threshold : range[0];
        float score = request->y ? score_regression_split(builder, threshold)
                                 : score_classification_split(builder, threshold);
        if (!(score > best_score))
            continue;
        best_score = score;
        node->feature_index = feature;
        node->threshold = threshold;
        float *unused_values = builder->best_values;
        builder->best_values = builder->values;
        builder->values = unused_values;
    }
    return best_score >= 0;
}

/* A stable partition. Returns the number of examples in the left child. */
static size_t partition_examples(const tree_builder *builder, uint32_t *examples, float threshold) {
    size_t left_count = 0;
    for (size_t i = 0; i < builder->example_count; i++) {
        uint32_t example = examples[i];
        builder->right_examples[i - left_count] = example;
        examples[left_count] = example;
        left_count += builder->best_values[i] <= threshold;
    }
    memcpy(examples + left_count, builder->right_examples,
           (builder->example_count - left_count) * sizeof *examples);
    return left_count;
}

/* Until a node is visited, its left_child holds the offset of its examples and its feature_index
 * holds its depth. Returns false if out of memory. */
static bool append_node(tree_builder *builder, size_t offset, size_t example_count, size_t depth) {
    lw_tree *tree = builder->tree;
    tree->allocation_failed |=
        !lw_reserve_capacity(&tree->nodes, &tree->node_capacity, tree->node_count + 1,
                             sizeof *tree->nodes) ||
        !lw_reserve_capacity(&tree->means, &tree->mean_capacity, tree->node_count + 1,
                             builder->request->output_count * sizeof(float));
    if (!tree->allocation_failed)
        tree->nodes[tree->node_count++] = (lw_tree_node){.left_child = (uint32_t)offset,
                                                         .feature_index = (uint32_t)depth,
                                                         .example_count = (uint32_t)example_count};
    return !tree->allocation_failed;
}

void lw_tree_fit(lw_tree *tree, const lw_tree_request *request, uint32_t *examples,
                 size_t example_count, lw_random *random) {
    tree_builder builder = {
        .tree = tree, .request = request, .kernels = lw_get_kernels(0), .random = *random};
    LW_OWNED char *memory = lw_alloc_aligned(allocate_buffers(&builder, NULL, example_count), 1);
    tree->node_count = 0;
    tree->allocation_failed |= !memory;
    if (!memory || !append_node(&builder, 0, example_count, 0))
        return;
    allocate_buffers(&builder, memory, example_count);
    for (size_t feature = 0; feature < request->x->row_count; feature++)
        builder.feature_order[feature] = (uint32_t)feature;
    for (size_t index = 0; index < tree->node_count && !tree->allocation_failed; index++) {
        lw_tree_node *node = &tree->nodes[index];
        size_t offset = node->left_child;
        size_t depth = node->feature_index;
        float *means = tree->means + index * request->output_count;
        builder.example_count = node->example_count;
        node->left_child = 0;
        bool is_impure = request->y ? load_targets(&builder, examples + offset, means)
                                    : load_labels(&builder, examples + offset, means);
        if (!is_impure || builder.example_count < request->min_split_size ||
            depth == request->max_depth || !find_split(&builder, examples + offset, node))
            continue;
        size_t left_count = partition_examples(&builder, examples + offset, node->threshold);
        node->left_child = (uint32_t)tree->node_count;
        if (append_node(&builder, offset, left_count, depth + 1))
            append_node(&builder, offset + left_count, builder.example_count - left_count,
                        depth + 1);
    }
    *random = builder.random;
}

void lw_tree_free(lw_tree *tree) {
    free(tree->nodes);
    free(tree->means);
}

lw_status lw_label_order_init(lw_label_order *label_order, const lw_training_set *set,
                              lw_error *error) {
    size_t row_count = set->indices.count;
    size_t class_offsets[LW_MAX_CLASSES + 1] = {0};
    *label_order = (lw_label_order){.order = lw_alloc_zeroed(row_count, sizeof(uint32_t)),
                                    .labels = lw_alloc_zeroed(row_count, sizeof(size_t))};
    if (!label_order->order || !label_order->labels)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; set->examples->labels && row < row_count; row++) {
        label_order->labels[row] = lw_training_set_get_label(set, row);
        class_offsets[label_order->labels[row] + 1]++;
    }
    for (size_t label = 0; label < LW_MAX_CLASSES; label++)
        class_offsets[label + 1] += class_offsets[label];
    for (size_t row = 0; row < row_count; row++)
        label_order->order[class_offsets[label_order->labels[row]]++] = (uint32_t)row;
    return LW_OK;
}

void lw_label_order_free(lw_label_order *label_order) {
    lw_free_pointer(&label_order->order);
    lw_free_pointer(&label_order->labels);
}
