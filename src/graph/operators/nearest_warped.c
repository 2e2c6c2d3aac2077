/* 1-nearest-neighbor classification under dynamic time warping: [steps][width] to [1][classes], the
 * one-hot class of the neighbor. Ties go to the reference with the lowest index. */
#include "graph/operators.h"

#include <string.h>

enum { REFERENCES, CLASSES, BAND };

/* Bounds and distances are summed in different orders, so comparisons allow for rounding. */
static const float rounding_margin = 1.001F;

typedef struct {
    const lw_kernels *kernels;
    const lw_tensor *references;
    lw_dtw_query dtw;
    float *upper_envelope;
    float *lower_envelope;
    float *lower_bounds; /* NAN after a reference is evaluated */
    size_t nearest_index;
    float nearest_distance;
} dtw_search;

static const char *infer_shape(lw_node *node) {
    size_t reference_count = lw_node_get_setting(node, REFERENCES);
    node->output_shape =
        (lw_shape){.step_count = 1, .feature_count = lw_node_get_setting(node, CLASSES)};
    lw_node_declare_tensor(node,
                           (lw_tensor){.name = "references",
                                       .row_count = reference_count,
                                       .column_count = lw_shape_get_size(node->input_shapes[0])});
    lw_node_declare_tensor(node, (lw_tensor){.name = "classes",
                                             .row_count = 1,
                                             .column_count = reference_count,
                                             .type = LW_I32});
    return NULL;
}

static dtw_search allocate_buffers(lw_operator_context *context) {
    lw_shape in = context->node->input_shapes[0];
    dtw_search search = {.kernels = context->kernels,
                         .references = &context->node->tensors[LW_NEAREST_REFERENCES]};
    search.upper_envelope =
        lw_arena_allocate(&context->scratch, lw_shape_get_size(in), sizeof(float));
    search.lower_envelope =
        lw_arena_allocate(&context->scratch, lw_shape_get_size(in), sizeof(float));
    search.lower_bounds =
        lw_arena_allocate(&context->scratch, search.references->row_count, sizeof(float));
    search.dtw = (lw_dtw_query){.step_count = in.step_count,
                                .channel_count = in.feature_count,
                                .band_radius = lw_node_get_setting(context->node, BAND),
                                .query = NULL,
                                .upper_envelope = search.upper_envelope,
                                .lower_envelope = search.lower_envelope};
    search.dtw.scratch = lw_arena_allocate(
        &context->scratch,
        (in.step_count * (in.feature_count + 2) + 2) * search.kernels->lane_count, sizeof(float));
    return search;
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context);
}

static void compute_envelopes(dtw_search *search) {
    size_t channel_count = search->dtw.channel_count;
    size_t value_count = search->dtw.step_count * channel_count;
    const float *query = search->dtw.query;
    memcpy(search->upper_envelope, query, value_count * sizeof *query);
    memcpy(search->lower_envelope, query, value_count * sizeof *query);
    for (size_t shift = channel_count;
         shift <= search->dtw.band_radius * channel_count && shift < value_count;
         shift += channel_count) {
        for (size_t side = 0; side < 2; side++) {
            const float *restrict source = side ? query : query + shift;
            float *restrict upper = side ? search->upper_envelope + shift : search->upper_envelope;
            float *restrict lower = side ? search->lower_envelope + shift : search->lower_envelope;
            for (size_t i = 0; i < value_count - shift; i++) {
                upper[i] = source[i] > upper[i] ? source[i] : upper[i];
                lower[i] = source[i] < lower[i] ? source[i] : lower[i];
            }
        }
    }
}

static const float *get_reference(const dtw_search *search, size_t index) {
    return (const float *)search->references->data + index * search->references->column_count;
}

/* Selects up to one reference per lane: those with the lowest bounds that could still be nearest.
 * Returns their count. */
static size_t select_candidates(const dtw_search *search, size_t candidates[LW_MAX_LANES]) {
    size_t candidate_count = 0;
    float limit = search->nearest_distance * rounding_margin;
    for (size_t i = 0; i < search->references->row_count; i++) {
        if (!(search->lower_bounds[i] <= limit))
            continue;
        size_t position =
            candidate_count < search->kernels->lane_count ? candidate_count++ : candidate_count - 1;
        for (; position && search->lower_bounds[candidates[position - 1]] > search->lower_bounds[i];
             position--)
            candidates[position] = candidates[position - 1];
        candidates[position] = i;
        limit = candidate_count == search->kernels->lane_count
                    ? nextafterf(search->lower_bounds[candidates[candidate_count - 1]], -1)
                    : limit;
    }
    return candidate_count;
}

static void find_nearest_reference(dtw_search *search) {
    compute_envelopes(search);
    search->nearest_index = 0;
    search->nearest_distance = INFINITY;
    for (size_t i = 0; i < search->references->row_count; i++)
        search->lower_bounds[i] =
            search->kernels->compute_dtw_lower_bound(&search->dtw, get_reference(search, i));
    size_t candidates[LW_MAX_LANES] = {0};
    for (size_t candidate_count = select_candidates(search, candidates);
         candidate_count && search->nearest_distance > 0;
         candidate_count = select_candidates(search, candidates)) {
        const float *references[LW_MAX_LANES];
        float distances[LW_MAX_LANES];
        for (size_t lane = 0; lane < search->kernels->lane_count; lane++)
            references[lane] = get_reference(search, candidates[lw_min(lane, candidate_count - 1)]);
        search->kernels->compute_dtw_distances(
            &search->dtw, references, search->nearest_distance * rounding_margin, distances);
        for (size_t lane = 0; lane < candidate_count; lane++) {
            search->lower_bounds[candidates[lane]] = NAN;
            if (distances[lane] < search->nearest_distance ||
                (distances[lane] == search->nearest_distance &&
                 candidates[lane] < search->nearest_index)) {
                search->nearest_distance = distances[lane];
                search->nearest_index = candidates[lane];
            }
        }
    }
}

static void run_forward(lw_operator_context *context) {
    dtw_search search = allocate_buffers(context);
    const int32_t *classes = context->node->tensors[LW_NEAREST_CLASSES].data;
    size_t class_count = context->node->output_shape.feature_count;
    for (size_t row = 0; row < context->batch_size; row++) {
        search.dtw.query = context->in[0] + row * search.references->column_count;
        find_nearest_reference(&search);
        for (size_t i = 0; i < class_count; i++)
            context->out[row * class_count + i] =
                (size_t)classes[search.nearest_index] == i ? 1.0F : 0.0F;
    }
}

const lw_operator lw_op_nearest_warped = {
    .name = "nearest_warped",
    .input_count = 1,
    .settings = {{.name = "references", .min_value = 1, .max_value = 1e8},
                 {.name = "classes", .min_value = 1, .max_value = 1e5},
                 {.name = "band", .min_value = 0, .max_value = 1e8}},
    .infer_shape = infer_shape,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
};
