#include "cases/case_search.h"

#include "base/memory.h"
#include "kernels/kernels.h"

/* A class is searched if its probability is at least this fraction of the highest. */
static const float min_probability_ratio = 0.1F;

size_t lw_case_search_init_in_memory(lw_case_search *search, const lw_case_base *cases,
                                     const lw_schema *schema, char *memory) {
    *search = (lw_case_search){.case_base = cases,
                               .schema = schema,
                               .case_weights = &cases->weights,
                               .excluded_case = LW_NONE,
                               .memory = memory};
    lw_arena arena = {.block = memory};
    size_t attribute_count = search->schema->input_count;
    search->query = lw_arena_allocate(&arena, attribute_count, sizeof(double));
    search->objective_weights = lw_arena_allocate(&arena, attribute_count, sizeof(double));
    search->expert_weights = lw_arena_allocate(&arena, attribute_count, sizeof(double));
    search->weights = lw_arena_allocate(&arena, attribute_count, sizeof(double));
    search->probabilities = lw_arena_allocate(&arena, search->schema->classes.count, sizeof(float));
    search->is_class_searched =
        lw_arena_allocate(&arena, search->schema->classes.count, sizeof(bool));
    search->dissimilarities =
        lw_arena_allocate(&arena, search->case_base->case_count, sizeof(float));
    search->scratch = lw_arena_allocate(&arena, search->case_base->case_count, sizeof(float));
    return arena.used_bytes;
}

lw_status lw_case_search_init(lw_case_search *search, const lw_case_base *cases,
                              const lw_schema *schema, lw_error *error) {
    size_t byte_count = lw_case_search_init_in_memory(search, cases, schema, NULL);
    lw_case_search_init_in_memory(search, cases, schema, lw_alloc_aligned(byte_count, 1));
    return search->memory ? LW_OK : lw_fail_out_of_memory(error);
}

void lw_case_search_free(lw_case_search *search) {
    lw_free_pointer(&search->memory);
}

static void add_distances(const lw_case_search *search, const float *values, float query_value,
                          float scale, bool is_squared, double weight) {
    const lw_kernels *kernels = lw_get_kernels(0);
    kernels->compute_clamped_distances(search->case_base->case_count, values, query_value, scale,
                                       is_squared, search->scratch);
    kernels->add_scaled(search->case_base->case_count, 1, search->dissimilarities, (float)weight,
                        search->scratch, search->dissimilarities);
}

static void mark_excluded_cases(const lw_case_search *search, float marker) {
    if (search->excluded_case == LW_NONE)
        return;
    search->dissimilarities[search->excluded_case] = marker;
    for (size_t case_index = 0; search->groups && case_index < search->case_base->case_count;
         case_index++)
        search->dissimilarities[case_index] =
            search->groups[case_index] == search->groups[search->excluded_case]
                ? marker
                : search->dissimilarities[case_index];
}

void lw_case_search_classify(lw_case_search *search) {
    const lw_case_base *cases = search->case_base;
    bool is_learned = search->case_weights->is_learned;
    memset(search->dissimilarities, 0, cases->case_count * sizeof *search->dissimilarities);
    for (size_t attribute = 0; attribute < search->schema->input_count; attribute++) {
        if (!lw_is_valid_sample(search->query[attribute]))
            continue;
        float query_value = lw_compute_case_coordinate(cases, search->schema, attribute, is_learned,
                                                       search->query[attribute]);
        /* A value outside the range is clamped to it, so that the cases still differ. */
        query_value = search->schema->inputs[attribute].categories.count
                          ? query_value
                          : fmaxf(0, fminf(1, query_value));
        add_distances(search, cases->coordinates[is_learned] + attribute * cases->case_count,
                      query_value, 1, !is_learned,
                      -search->case_weights->inverse_bandwidths[attribute]);
    }
    mark_excluded_cases(search, -1e30F);
    lw_get_kernels(0)->softmax_forward(cases->case_count, search->dissimilarities, search->scratch);
    search->predicted_class = cases->class_indices[0];
    for (size_t class_index = 0; class_index < search->schema->classes.count; class_index++) {
        const float *class_weights = search->scratch + cases->class_offsets[class_index];
        search->probabilities[class_index] =
            fminf(1, lw_get_kernels(0)->sum_weights_below(cases->class_offsets[class_index + 1] -
                                                              cases->class_offsets[class_index],
                                                          class_weights, INFINITY, class_weights));
    }
    for (size_t class_index = 0; class_index < search->schema->classes.count; class_index++)
        search->predicted_class =
            search->probabilities[class_index] > search->probabilities[search->predicted_class]
                ? class_index
                : search->predicted_class;
}

/* A query outside the cases' range widens it, so that no similarity is negative. */
static float compute_distance_scale(const lw_input *input, float query_value) {
    return input->categories.count ? 1 : 1 / (fmaxf(1, query_value) - fminf(0, query_value));
}

static size_t count_values_below(const float *sorted_values, size_t value_count, float limit) {
    size_t low = 0;
    for (size_t high = value_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted_values[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The sorted values from `low` to before `high`, which are those nearest to the query. */
typedef struct {
    const float *low;
    const float *high;
} value_range;

static value_range find_nearest_values(const float *sorted_values, size_t value_count,
                                       float query_value, size_t nearest_count) {
    size_t low = 0;
    for (size_t high = value_count - nearest_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (query_value - sorted_values[middle] >
            sorted_values[middle + nearest_count] - query_value)
            low = middle + 1;
        else
            high = middle;
    }
    return (value_range){.low = sorted_values + low, .high = sorted_values + low + nearest_count};
}

static inline double pop_farthest_distance(value_range *range, float query_value) {
    float below = query_value - range->low[0];
    float above = range->high[-1] - query_value;
    bool is_low_farther = below > above;
    range->low += is_low_farther;
    range->high -= !is_low_farther;
    return below > above ? below : above;
}

/* Returns the sum of each value's distance from `query_value` times its weight, which is
 * `first_weight` for the nearest and increases by 2. Each step of a traversal depends on the
 * previous one, so several traversals are interleaved. */
static double sum_ranked_distances(const float *sorted_values, size_t value_count,
                                   float query_value, double first_weight) {
    enum { TRAVERSAL_COUNT = 4 };
    size_t step_count = value_count / TRAVERSAL_COUNT;
    value_range traversals[TRAVERSAL_COUNT];
    for (size_t traversal = 0; traversal < TRAVERSAL_COUNT; traversal++)
        traversals[traversal] =
            find_nearest_values(sorted_values, value_count, query_value,
                                value_count % TRAVERSAL_COUNT + (traversal + 1) * step_count);
    double sum = 0;
    for (size_t step = step_count; step-- > 0;) {
        double weight = first_weight + 2 * (double)(value_count % TRAVERSAL_COUNT + step);
        double partial_sum = 0;
#pragma GCC unroll 4
        for (size_t traversal = 0; traversal < TRAVERSAL_COUNT; traversal++)
            partial_sum += (weight + 2 * (double)(traversal * step_count)) *
                           pop_farthest_distance(&traversals[traversal], query_value);
        sum += partial_sum;
    }
    for (size_t rank = value_count % TRAVERSAL_COUNT; rank-- > 0;)
        sum +=
            (first_weight + 2 * (double)rank) * pop_farthest_distance(&traversals[0], query_value);
    return sum;
}

/* Returns the sum, over all pairs of cases, of the difference in their distance from the query. In
 * ascending order of distance, the case of rank r adds (2 r - case_count + 1) times its distance.
 * With `excludes_one`, one case at distance 0 is left out. */
static double compute_total_deviation(const float *sorted_values, size_t case_count,
                                      float query_value, float scale, bool is_category,
                                      bool excludes_one) {
    size_t valid_count = count_values_below(sorted_values, case_count, INFINITY);
    if (is_category) {
        size_t equal_count = count_values_below(sorted_values, valid_count, query_value + 0.5F) -
                             count_values_below(sorted_values, valid_count, query_value);
        return (double)(equal_count - (excludes_one && equal_count)) *
               (double)(case_count - equal_count);
    }
    double first_weight = 1 - (double)case_count - excludes_one;
    double missing_count = (double)(case_count - valid_count);
    return fmax(
        0, sum_ranked_distances(sorted_values, valid_count, query_value, first_weight) * scale +
               missing_count * (first_weight + 2 * (double)valid_count + missing_count - 1));
}

/* An attribute that is constant cannot discriminate between cases. */
static bool is_attribute_used(const lw_case_search *search, size_t attribute) {
    const lw_input *input = &search->schema->inputs[attribute];
    return lw_is_valid_sample(search->query[attribute]) && input->min < input->max;
}

static void compute_attribute_weights(lw_case_search *search, bool ignores_classes) {
    const lw_case_base *cases = search->case_base;
    size_t attribute_count = search->schema->input_count;
    size_t offset =
        ignores_classes ? cases->case_count : cases->class_offsets[search->predicted_class];
    size_t case_count = ignores_classes
                            ? cases->case_count
                            : cases->class_offsets[search->predicted_class + 1] - offset;
    bool excludes_one =
        search->excluded_case != LW_NONE &&
        (ignores_classes || cases->class_indices[search->excluded_case] == search->predicted_class);
    double deviation_sum = 0;
    double expert_sum = 0;
    double specified_count = 0;
    for (size_t attribute = 0; attribute < attribute_count; attribute++) {
        const lw_input *input = &search->schema->inputs[attribute];
        float query_value = lw_normalize_case_value(input, search->query[attribute]);
        search->objective_weights[attribute] =
            !is_attribute_used(search, attribute)
                ? 0
                : compute_total_deviation(
                      cases->sorted_values + 2 * attribute * cases->case_count + offset, case_count,
                      query_value, compute_distance_scale(input, query_value),
                      input->categories.count, excludes_one);
        deviation_sum += search->objective_weights[attribute];
        expert_sum += is_attribute_used(search, attribute)
                          ? search->case_weights->expert_weights[attribute]
                          : 0;
        specified_count += is_attribute_used(search, attribute);
    }
    /* The weights are uniform if the cases do not differ, or if the experts scored none of the
     * specified attributes. */
    for (size_t attribute = 0; attribute < attribute_count; attribute++) {
        double uniform_weight = is_attribute_used(search, attribute) ? 1 / specified_count : 0;
        search->expert_weights[attribute] =
            uniform_weight > 0 && expert_sum > 0
                ? search->case_weights->expert_weights[attribute] / expert_sum
                : uniform_weight;
        search->objective_weights[attribute] =
            deviation_sum > 1e-9 ? search->objective_weights[attribute] / deviation_sum
                                 : uniform_weight;
        search->weights[attribute] =
            search->case_weights->expert_fraction * search->expert_weights[attribute] +
            (1 - search->case_weights->expert_fraction) * search->objective_weights[attribute];
    }
}

void lw_case_search_score_cases(lw_case_search *search, bool ignores_classes) {
    const lw_case_base *cases = search->case_base;
    compute_attribute_weights(search, ignores_classes);
    memset(search->dissimilarities, 0, cases->case_count * sizeof *search->dissimilarities);
    for (size_t attribute = 0; attribute < search->schema->input_count; attribute++) {
        float query_value =
            lw_normalize_case_value(&search->schema->inputs[attribute], search->query[attribute]);
        if (search->weights[attribute] > 0)
            add_distances(search, cases->values + attribute * cases->case_count, query_value,
                          compute_distance_scale(&search->schema->inputs[attribute], query_value),
                          false, search->weights[attribute]);
    }
    mark_excluded_cases(search, INFINITY);
    for (size_t class_index = 0; class_index < search->schema->classes.count; class_index++)
        search->is_class_searched[class_index] =
            ignores_classes ||
            search->probabilities[class_index] >=
                min_probability_ratio * search->probabilities[search->predicted_class];
}

size_t lw_case_search_find_next(const lw_case_search *search, size_t previous_case) {
    size_t best_case = LW_NONE;
    float min_dissimilarity = INFINITY;
    float previous_dissimilarity =
        previous_case == LW_NONE ? -1 : search->dissimilarities[previous_case];
    for (size_t class_index = 0; class_index < search->schema->classes.count; class_index++) {
        for (size_t case_index = search->case_base->class_offsets[class_index];
             search->is_class_searched[class_index] &&
             case_index < search->case_base->class_offsets[class_index + 1];
             case_index++) {
            if (search->dissimilarities[case_index] < min_dissimilarity &&
                (search->dissimilarities[case_index] > previous_dissimilarity ||
                 (search->dissimilarities[case_index] == previous_dissimilarity &&
                  case_index > previous_case))) {
                min_dissimilarity = search->dissimilarities[case_index];
                best_case = case_index;
            }
        }
    }
    return best_case;
}

double lw_case_search_compute_similarity(const lw_case_search *search, size_t attribute,
                                         size_t case_index) {
    const lw_input *input = &search->schema->inputs[attribute];
    float query_value = lw_normalize_case_value(input, search->query[attribute]);
    float distance;
    lw_get_kernels(0)->compute_clamped_distances(
        1, search->case_base->values + attribute * search->case_base->case_count + case_index,
        query_value, compute_distance_scale(input, query_value), false, &distance);
    return 1 - (double)distance;
}

void lw_case_search_predict(lw_case_search *search, const lw_curve *query, float *probabilities) {
    lw_case_classifier classifier = search->case_weights->classifier;
    for (size_t attribute = 0; attribute < search->schema->input_count; attribute++)
        search->query[attribute] = *lw_curve_get_channel(query, attribute);
    lw_case_search_classify(search);
    if (classifier != LW_CASE_CLASSIFIER_PNN)
        lw_case_search_score_cases(search, classifier == LW_CASE_CLASSIFIER_SIMILARITY);
    size_t best_case =
        classifier == LW_CASE_CLASSIFIER_PNN ? LW_NONE : lw_case_search_find_next(search, LW_NONE);
    for (size_t class_index = 0; class_index < search->schema->classes.count; class_index++)
        probabilities[class_index] =
            best_case == LW_NONE
                ? search->probabilities[class_index]
                : (float)(class_index == search->case_base->class_indices[best_case]);
}
