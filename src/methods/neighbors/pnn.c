/* Some cases serve as queries, each with itself left out. The bandwidths maximize the likelihood of
 * their classes, as in neighborhood components analysis (Goldberger et al., 2004). */
#include "methods/neighbors/pnn.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/random_streams.h"
#include "kernels/kernels.h"
#include "numerics/lbfgs.h"

#include <math.h>
#include <string.h>

enum {
    SHARD_COUNT = 4,
    MAX_QUERY_COUNT = 800,
    MAX_LEARNING_CASES = 3000, /* for the bandwidths of single attributes */
    FACTOR_COUNT = 24,         /* candidate i is 2^(i / 2 - 3) */
    MAX_ITERATIONS = 40
};

/* The budget for the distances in one pass over the queries. */
static const double max_operation_count = 4e8;
/* The standard deviation of an attribute's log inverse bandwidth, around the common one. */
static const double prior_deviation = 1;
static const double max_log_inverse_bandwidth = 12;
/* Added to each query's likelihood, so that one wrong label cannot widen every kernel. */
static const double min_likelihood = 0.02;

typedef struct {
    size_t attribute_count;
    size_t case_count;
    bool uses_squared_distance;
    size_t thread_count;

    size_t query_count; /* the first cases are the queries */
    float *coordinates; /* [attribute][case] */
    size_t *class_indices;
    size_t *groups;
    float *negated_inverse_bandwidths;
    const double *prior_inverse_bandwidths;
    float *scratch;  /* by shard */
    double *results; /* by shard: a gradient and then the loss, or the loss of each factor */
} case_sample;

static void free_sample(case_sample *sample) {
    free(sample->coordinates);
    free(sample->class_indices);
    free(sample->scratch);
    free(sample->results);
}

static size_t get_scratch_size(const case_sample *sample) {
    return (sample->attribute_count + 2) * sample->case_count + sample->attribute_count;
}

static size_t get_result_count(const case_sample *sample) {
    return lw_max(sample->attribute_count + 1, FACTOR_COUNT);
}

static double *get_shard_results(const case_sample *sample, size_t shard) {
    return sample->results + shard * get_result_count(sample);
}

/* Copies the first sample->case_count of the cases at `indices`. */
static lw_status load_sample(case_sample *sample, const lw_case_base *cases, const size_t *indices,
                             const size_t *groups, lw_error *error) {
    size_t case_count = sample->case_count;
    size_t attribute_count = sample->attribute_count;
    double query_cost = (double)(case_count * (attribute_count + FACTOR_COUNT));
    sample->query_count = lw_min(
        case_count, lw_min(MAX_QUERY_COUNT, 200 + (size_t)(max_operation_count / query_cost)));
    sample->coordinates = lw_alloc_aligned(attribute_count, (case_count + 1) * sizeof(float));
    sample->class_indices = lw_alloc_zeroed(case_count, 2 * sizeof(size_t));
    sample->scratch = lw_alloc_aligned(SHARD_COUNT, get_scratch_size(sample) * sizeof(float));
    sample->results = lw_alloc_zeroed(SHARD_COUNT, get_result_count(sample) * sizeof(double));
    if (!sample->coordinates || !sample->class_indices || !sample->scratch || !sample->results)
        return lw_fail_out_of_memory(error);
    sample->groups = sample->class_indices + case_count;
    sample->negated_inverse_bandwidths = sample->coordinates + attribute_count * case_count;
    for (size_t i = 0; i < case_count; i++) {
        sample->class_indices[i] = cases->class_indices[indices[i]];
        sample->groups[i] = groups ? groups[indices[i]] : i;
    }
    const float *coordinates = cases->coordinates[!sample->uses_squared_distance];
    for (size_t attribute = 0; attribute < attribute_count; attribute++)
        for (size_t i = 0; i < case_count; i++)
            sample->coordinates[attribute * case_count + i] =
                coordinates[attribute * cases->case_count + indices[i]];
    return LW_OK;
}

/* Writes the distances from the case `query` to `scratch`, [attribute][case], and returns the log
 * kernel values, which follow them. */
static float *score_cases(const case_sample *sample, size_t query, float *scratch) {
    const lw_kernels *kernels = lw_get_kernels(0);
    size_t case_count = sample->case_count;
    float *scores = scratch + sample->attribute_count * case_count;
    memset(scores, 0, case_count * sizeof *scores);
    for (size_t attribute = 0; attribute < sample->attribute_count; attribute++) {
        const float *coordinates = sample->coordinates + attribute * case_count;
        float *distances = scratch + attribute * case_count;
        kernels->compute_clamped_distances(case_count, coordinates, coordinates[query], 1,
                                           sample->uses_squared_distance, distances);
        float weight =
            isnan(coordinates[query]) ? 0 : sample->negated_inverse_bandwidths[attribute];
        kernels->add_scaled(case_count, 1, scores, weight, distances, scores);
    }
    for (size_t i = 0; i < case_count; i++)
        scores[i] = sample->groups[i] == sample->groups[query] ? -1e20F : scores[i];
    return scores;
}

static void evaluate_factors(void *user_data, size_t shard, size_t worker) {
    (void)worker;
    const case_sample *sample = user_data;
    const lw_kernels *kernels = lw_get_kernels(0);
    size_t case_count = sample->case_count;
    float *scratch = sample->scratch + shard * get_scratch_size(sample);
    double *losses = get_shard_results(sample, shard);
    memset(losses, 0, FACTOR_COUNT * sizeof *losses);
    for (size_t query = shard; query < sample->query_count; query += SHARD_COUNT) {
        float *scores = score_cases(sample, query, scratch);
        float *probabilities = scores + case_count;
        float *is_other_class = scratch; /* the distances are no longer needed */
        for (size_t i = 0; i < case_count; i++)
            is_other_class[i] = (float)(sample->class_indices[i] != sample->class_indices[query]);
        for (size_t index = 0; index < FACTOR_COUNT; index++) {
            kernels->add_scaled(case_count, exp2f((float)index / 2 - 3), scores, 0, scores,
                                probabilities);
            kernels->softmax_forward(case_count, probabilities, probabilities);
            float likelihood =
                kernels->sum_weights_below(case_count, is_other_class, 0, probabilities);
            losses[index] -= log(min_likelihood + (double)likelihood);
        }
    }
}

/* Multiplies all the `inverse_bandwidths` by the best candidate factor. */
static void fit_common_factor(case_sample *sample, double *inverse_bandwidths) {
    for (size_t attribute = 0; attribute < sample->attribute_count; attribute++)
        sample->negated_inverse_bandwidths[attribute] = -(float)inverse_bandwidths[attribute];
    lw_run_parallel(sample->thread_count, SHARD_COUNT, evaluate_factors, sample);
    double *losses = get_shard_results(sample, 0);
    size_t best_index = 0;
    for (size_t index = 0; index < FACTOR_COUNT; index++) {
        for (size_t shard = 1; shard < SHARD_COUNT; shard++)
            losses[index] += get_shard_results(sample, shard)[index];
        /* Once the classes are separated, a narrower kernel would only be overconfident. */
        best_index = losses[index] < losses[best_index] - 0.5 ? index : best_index;
    }
    for (size_t attribute = 0; attribute < sample->attribute_count; attribute++)
        inverse_bandwidths[attribute] *= exp2((double)best_index / 2 - 3);
}

static void compute_shard_gradient(void *user_data, size_t shard, size_t worker) {
    (void)worker;
    const case_sample *sample = user_data;
    const lw_kernels *kernels = lw_get_kernels(0);
    size_t case_count = sample->case_count;
    double *results = get_shard_results(sample, shard);
    float *distances = sample->scratch + shard * get_scratch_size(sample);
    memset(results, 0, get_result_count(sample) * sizeof *results);
    for (size_t query = shard; query < sample->query_count; query += SHARD_COUNT) {
        float *probabilities = score_cases(sample, query, distances);
        float *case_weights = probabilities + case_count;
        float *derivatives = case_weights + case_count;
        kernels->softmax_forward(case_count, probabilities, probabilities);
        for (size_t i = 0; i < case_count; i++)
            case_weights[i] =
                sample->class_indices[i] == sample->class_indices[query] ? probabilities[i] : 0;
        float likelihood =
            kernels->sum_weights_below(case_count, case_weights, INFINITY, case_weights);
        kernels->add_scaled(case_count, 1, case_weights, -likelihood, probabilities, case_weights);
        kernels->compute_dot_products(sample->attribute_count, case_count, distances, case_weights,
                                      derivatives);
        for (size_t attribute = 0; attribute < sample->attribute_count; attribute++)
            results[attribute] +=
                (double)derivatives[attribute] / (min_likelihood + (double)likelihood);
        results[sample->attribute_count] -= log(min_likelihood + (double)likelihood);
    }
}

/* The negative log posterior, as a function of the `logarithms` of the inverse bandwidths. */
static double compute_loss(void *user_data, const double *logarithms, double *gradient) {
    case_sample *sample = user_data;
    for (size_t attribute = 0; attribute < sample->attribute_count; attribute++)
        sample->negated_inverse_bandwidths[attribute] =
            -(float)exp(fmin(logarithms[attribute], max_log_inverse_bandwidth));
    lw_run_parallel(sample->thread_count, SHARD_COUNT, compute_shard_gradient, sample);
    double loss = 0;
    for (size_t attribute = 0; attribute < sample->attribute_count; attribute++) {
        double z_score =
            (logarithms[attribute] - log(sample->prior_inverse_bandwidths[attribute])) /
            prior_deviation;
        loss += z_score * z_score / 2;
        gradient[attribute] = z_score / prior_deviation;
        for (size_t shard = 0; shard < SHARD_COUNT; shard++)
            gradient[attribute] -= get_shard_results(sample, shard)[attribute] *
                                   (double)sample->negated_inverse_bandwidths[attribute];
    }
    for (size_t shard = 0; shard < SHARD_COUNT; shard++)
        loss += get_shard_results(sample, shard)[sample->attribute_count];
    return loss;
}

static lw_status fit_attribute_bandwidths(case_sample *sample, double *inverse_bandwidths,
                                          lw_error *error) {
    size_t attribute_count = sample->attribute_count;
    LW_OWNED double *logarithms = lw_alloc_zeroed(attribute_count, sizeof *logarithms);
    if (!logarithms)
        return lw_fail_out_of_memory(error);
    sample->prior_inverse_bandwidths = inverse_bandwidths;
    for (size_t attribute = 0; attribute < attribute_count; attribute++)
        logarithms[attribute] = log(inverse_bandwidths[attribute]);
    if (!lw_minimize_objective(compute_loss, sample, attribute_count, logarithms, MAX_ITERATIONS,
                               0.3))
        return lw_fail_out_of_memory(error);
    for (size_t attribute = 0; attribute < attribute_count; attribute++)
        inverse_bandwidths[attribute] = exp(fmin(logarithms[attribute], max_log_inverse_bandwidth));
    return LW_OK;
}

lw_status lw_fit_pnn_bandwidths(const lw_case_base *cases, const lw_schema *schema,
                                lw_indices training_indices, const size_t *groups,
                                const lw_context *context, lw_case_weights *weights,
                                lw_error *error) {
    size_t case_count = training_indices.count;
    LW_OWNED size_t *shuffled = lw_alloc_zeroed(case_count, sizeof *shuffled);
    if (!shuffled)
        return lw_fail_out_of_memory(error);
    memcpy(shuffled, training_indices.indices, case_count * sizeof *shuffled);
    lw_random random = lw_create_random(context, LW_STREAM_SUBSAMPLE);
    lw_shuffle_indices(&random, shuffled, case_count);
    /* Two cases differ about three times as much in a categorical attribute as in a numeric one. */
    for (size_t attribute = 0; attribute < schema->input_count; attribute++)
        weights->inverse_bandwidths[attribute] =
            (schema->inputs[attribute].categories.count ? 5.0 : 15.0) / (double)schema->input_count;
    LW_AUTO(free_sample)
    case_sample full_sample = {.attribute_count = schema->input_count,
                               .case_count = case_count,
                               .uses_squared_distance = !weights->is_learned,
                               .thread_count = lw_get_thread_count(context)};
    size_t learning_count = weights->is_learned ? lw_min(case_count, MAX_LEARNING_CASES) : 0;
    if (learning_count) {
        LW_AUTO(free_sample) case_sample subsample = full_sample;
        subsample.case_count = learning_count;
        LW_TRY(load_sample(&subsample, cases, shuffled, groups, error));
        fit_common_factor(&subsample, weights->inverse_bandwidths);
        LW_TRY(fit_attribute_bandwidths(&subsample, weights->inverse_bandwidths, error));
    }
    if (learning_count == case_count)
        return LW_OK;
    /* The best bandwidth shrinks as the case count grows. */
    LW_TRY(load_sample(&full_sample, cases, shuffled, groups, error));
    fit_common_factor(&full_sample, weights->inverse_bandwidths);
    return LW_OK;
}
