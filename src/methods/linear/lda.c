/* Linear discriminant analysis on the preprocessed samples. The within-class covariance is shrunk
 * toward a multiple of the identity, with the intensity of Ledoit and Wolf (2004). */
#include "graph/operators.h"
#include "methods/method.h"
#include "numerics/linear_algebra.h"

#include <math.h>

#define MIN_SHRINKAGE 1e-4

typedef struct {
    double shrinkage; /* NAN to estimate it */
} lda_config;

static const lw_option_spec specs[] = {
    {.info = {"shrinkage", "FRACTION",
              "lda: covariance shrinkage, from 0.0001 to 1 (default: the Ledoit-Wolf estimate)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = MIN_SHRINKAGE,
     .max_value = 1,
     .field_offset = offsetof(lda_config, shrinkage)}};

static const lw_option_group lda_options = {.config_size = sizeof(lda_config), LW_SPECS(specs)};

/* Subtracts each example's class mean from its row of `x`. Both outputs start zeroed. */
static void center_by_class(const lw_training_set *set, lw_matrix *x, double *class_means,
                            double *class_sizes) {
    size_t feature_count = x->column_count;
    for (size_t row = 0; row < x->row_count; row++)
        class_sizes[lw_training_set_get_label(set, row)]++;
    for (size_t row = 0; row < x->row_count; row++) {
        size_t label = lw_training_set_get_label(set, row);
        for (size_t j = 0; j < feature_count; j++)
            class_means[label * feature_count + j] +=
                (double)x->data[row * feature_count + j] / class_sizes[label];
    }
    for (size_t row = 0; row < x->row_count; row++) {
        const double *mean = class_means + lw_training_set_get_label(set, row) * feature_count;
        for (size_t j = 0; j < feature_count; j++)
            x->data[row * feature_count + j] -= (float)mean[j];
    }
}

/* Returns the estimation error of the sample covariance S, divided by the squared distance of S
 * from mean_variance * I. */
static double estimate_shrinkage(const lw_gram *gram, double mean_variance) {
    const lw_matrix *x = gram->x;
    double row_count = (double)x->row_count;
    double squared_norm = 0; /* of S */
    for (size_t i = 0; i < gram->size * gram->size; i++)
        squared_norm += gram->data[i] * gram->data[i] / (row_count * row_count);
    double sum_of_fourth_powers = 0;
    for (size_t row = 0; row < x->row_count; row++)
        sum_of_fourth_powers += pow(
            lw_get_kernels(0)->sum_squares(x->column_count, x->data + row * x->column_count), 2);
    double distance = squared_norm - (double)x->column_count * mean_variance * mean_variance;
    double estimation_error = (sum_of_fourth_powers / row_count - squared_norm) / row_count;
    return distance > 0 ? fmax(MIN_SHRINKAGE, fmin(1, estimation_error / distance)) : 1;
}

/* Multiplies each class's vector in `weights` by the inverse of the shrunk covariance of `x`.
 * Estimates `*shrinkage` if it is NAN. */
static lw_status solve_discriminants(const lw_training_set *set, const lw_matrix *x,
                                     double *weights, double *shrinkage, lw_error *error) {
    LW_AUTO(lw_gram_free) lw_gram gram = {0};
    LW_TRY(lw_gram_init(&gram, x, lw_get_thread_count(set->context), error));
    double row_count = (double)x->row_count;
    double mean_variance = 0;
    for (size_t i = 0; i < gram.size; i++)
        mean_variance += gram.data[i * gram.size + i] / row_count / (double)x->column_count;
    mean_variance = fmax(mean_variance, 1e-6); /* every example may equal its class mean */
    if (isnan(*shrinkage))
        *shrinkage = estimate_shrinkage(&gram, mean_variance);
    double gram_factor = fmax(1 - *shrinkage, 1e-6) / row_count;
    LW_TRY(lw_gram_solve(&gram, *shrinkage * mean_variance / gram_factor, set->output_count,
                         weights, error));
    for (size_t i = 0; i < set->output_count * x->column_count; i++)
        weights[i] /= gram_factor;
    return LW_OK;
}

static lw_status fit_lda(const lw_fit_request *request, const void *config, lw_fit_result *result,
                         lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    LW_AUTO(lw_matrix_free) lw_matrix x = {0};
    LW_TRY(lw_add_feature_extractor(request, graph, error));
    LW_TRY(lw_compute_features(set, graph, &x, error));
    size_t class_count = set->output_count;
    size_t feature_count = x.column_count;
    LW_OWNED double *class_means = lw_alloc_zeroed(class_count, feature_count * sizeof(double));
    LW_OWNED double *class_sizes = lw_alloc_zeroed(class_count, sizeof(double));
    LW_OWNED double *overall_mean = lw_alloc_zeroed(feature_count, sizeof(double));
    LW_OWNED double *weights = lw_alloc_zeroed(class_count, (feature_count + 1) * sizeof(double));
    if (!class_means || !class_sizes || !overall_mean || !weights)
        return lw_fail_out_of_memory(error);
    center_by_class(set, &x, class_means, class_sizes);
    /* Relative to the overall mean, since the class scores would otherwise share a large offset and
     * lose precision as floats. */
    for (size_t i = 0; i < class_count * feature_count; i++)
        overall_mean[i % feature_count] +=
            class_means[i] * class_sizes[i / feature_count] / (double)x.row_count;
    for (size_t i = 0; i < class_count * feature_count; i++)
        weights[i] = class_means[i] - overall_mean[i % feature_count];
    double shrinkage = ((const lda_config *)config)->shrinkage;
    LW_TRY(solve_discriminants(set, &x, weights, &shrinkage, error));
    double *bias = weights + class_count * feature_count;
    for (size_t label = 0; label < class_count; label++) {
        bias[label] =
            class_sizes[label] > 0 ? log(class_sizes[label] / (double)x.row_count) : -1e30;
        for (size_t j = 0; j < feature_count; j++)
            bias[label] -= 0.5 * weights[label * feature_count + j] *
                           (class_means[label * feature_count + j] + overall_mean[j]);
    }
    LW_TRY(lw_add_linear_head(graph, class_count, weights, bias, error));
    lw_graph_add_node(graph,
                      (lw_node_spec){.op = &lw_op_softmax, .inputs = {graph->node_count - 1}});
    result->details = json_pack("{sf}", "shrinkage", shrinkage);
    return lw_graph_check_status(graph, error);
}

const lw_method lw_method_lda = {.name = "lda", .option_group = &lda_options, .fit_graph = fit_lda};
