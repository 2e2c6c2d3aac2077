/* The operators, with the indices of their settings and tensors. Model files store the enumerators
 * that have explicit values. */
#pragma once

#include "graph/operator.h"

/* Raw curves to a fixed number of standardized steps. */
extern const lw_operator lw_op_resample;
enum { LW_RESAMPLE_CHANNELS, LW_RESAMPLE_STEPS, LW_RESAMPLE_FACTOR, LW_RESAMPLE_PADDING };
enum { LW_RESAMPLE_CENTER, LW_RESAMPLE_SCALE };
typedef enum {
    LW_PAD_MASKED = 0,       /* left padding, which later nodes skip */
    LW_PAD_FIRST_SAMPLE = 1, /* left padding */
    LW_PAD_LAST_SAMPLE = 2,  /* right padding */
    LW_PAD_ZEROS = 3         /* right padding */
} lw_padding;

/* A layer of RNN, GRU or LSTM cells. Settings: cell (an lw_cell_type), units, reverse. */
extern const lw_operator lw_op_recurrent;
/* Inverted dropout. Settings: rate. */
extern const lw_operator lw_op_dropout;
/* One step of a sequence. Settings: step (its index). */
extern const lw_operator lw_op_step;
/* A fully connected layer on the flattened input. Settings: units. */
extern const lw_operator lw_op_dense;
enum { LW_DENSE_WEIGHTS, LW_DENSE_BIAS };
/* Grouped convolution over time. Settings: groups, filters, width, stride. */
extern const lw_operator lw_op_convolution;
/* Max pooling over time. Settings: size. */
extern const lw_operator lw_op_max_pool;
/* max(in, 0) */
extern const lw_operator lw_op_relu;
/* Local response normalization. Settings: groups, span, alpha. */
extern const lw_operator lw_op_normalise;
/* A sliding window: each step concatenated with its successors. Settings: size. */
extern const lw_operator lw_op_window;
/* The concatenation of the features of two sequences. */
extern const lw_operator lw_op_join;
/* A weighted sum of two inputs. Settings: first, second (the weights). */
extern const lw_operator lw_op_mix;
/* Logits to probabilities. */
extern const lw_operator lw_op_softmax;

/* The one-hot class of the nearest reference under dynamic time warping. Settings: references,
 * classes, band. */
extern const lw_operator lw_op_nearest_warped;
enum { LW_NEAREST_REFERENCES, LW_NEAREST_CLASSES };

/* Raw samples to [steps][width] terms. A term is a lag or column feature of the last `window`
 * samples of one channel. Settings: channels, steps, width, window. */
extern const lw_operator lw_op_terms;
enum { LW_TERM_SOURCES, LW_TERM_SCALES };
typedef enum {
    LW_TERM_VALUE = 0,
    LW_TERM_LOGARITHM = 1,
    LW_TERM_DIFFERENCE = 2,
    LW_TERM_INDICATOR = 3
} lw_term_type;
/* One row of the tensor LW_TERM_SOURCES. */
typedef struct {
    int32_t type; /* an lw_term_type */
    int32_t channel;
    int32_t lag;     /* in samples before the last */
    int32_t operand; /* a difference's subtracted lag, or an indicator's category index */
} lw_term;
/* One row of the tensor LW_TERM_SCALES. The output is (clamp(term, min, max) - center) * scale, or
 * 0 for a missing term. */
typedef struct {
    double center;
    double scale;
    double min;
    double max;
} lw_term_scale;
/* Returns the unscaled `term` of the last `window` samples of `curve`; NAN if it is missing. */
double lw_evaluate_term(lw_term term, const lw_curve *curve, size_t window);

/* The sum of one leaf per decision tree. Settings: trees, forks (split nodes), leaves, outputs. */
extern const lw_operator lw_op_forest;
enum { LW_FOREST_ROOTS, LW_FOREST_SPLITS, LW_FOREST_THRESHOLDS, LW_FOREST_LEAVES };

/* A GRU stack with attention over its input features, and one with attention over the encoder's
 * steps. With LW_ATTENTION_OUTPUTS_WEIGHTS, the output is the attention weights. */
extern const lw_operator lw_op_encoder, lw_op_decoder;
enum {
    LW_ATTENTION_LAYERS,
    LW_ATTENTION_UNITS,
    LW_ATTENTION_SCORING,
    LW_ATTENTION_OUTPUTS_WEIGHTS
};

/* A weighted sum of a kernel function over stored points. Settings: points, kind (an
 * lw_kernel_function), power, shift. */
extern const lw_operator lw_op_likeness;
enum { LW_LIKENESS_POINTS, LW_LIKENESS_SCALES, LW_LIKENESS_WEIGHTS };
typedef enum { LW_KERNEL_GAUSSIAN = 0, LW_KERNEL_MATERN = 1 } lw_kernel_function;
/* Returns the value of `function` at `squared_distance`, in squared length scales. */
double lw_evaluate_kernel_function(lw_kernel_function function, double squared_distance);

/* Banks of dilated convolution kernels, pooled over time. Settings: banks, reads (channels per
 * bank), kind (an lw_rocket_variant). */
extern const lw_operator lw_op_rocket;
enum { LW_ROCKET_BANKS, LW_ROCKET_KERNELS, LW_ROCKET_BIASES };
typedef enum { LW_MINIROCKET = 0, LW_MULTIROCKET = 1, LW_HYDRA = 2 } lw_rocket_variant;
/* The columns of the tensor LW_ROCKET_BANKS. The channel indices start at LW_BANK_CHANNELS. */
enum { LW_BANK_DILATION = 0, LW_BANK_DIFFERENCE = 1, LW_BANK_PADDED = 2, LW_BANK_CHANNELS = 3 };
/* Taps per kernel, kernels per ROCKET bank, biases per kernel, and groups per Hydra bank. */
enum { LW_ROCKET_TAP_COUNT = 9, LW_BANK_WIDTH = 96, LW_BANK_BIASES = 4, LW_HYDRA_GROUPS = 32 };
/* Adding and then subtracting this rounds a sample to a multiple of 2^-15. */
#define LW_ROCKET_SHIFT 384.0F
/* Convolves the example at `row` of the batch with one bank. Returns [*step_count][kernel] values
 * in the context's scratch arena, valid until the next call. */
const float *lw_rocket_convolve_bank(lw_operator_context *context, size_t row, size_t bank_index,
                                     size_t *step_count);

/* QUANT's interval quantiles. Settings: depth, divisor (samples per quantile). */
extern const lw_operator lw_op_quantiles;
enum {
    LW_VIEW_RAW = 0, /* up to LW_VIEW_SECOND_DIFFERENCE, the value is the order of the difference */
    LW_VIEW_FIRST_DIFFERENCE = 1,
    LW_VIEW_SECOND_DIFFERENCE = 2,
    LW_VIEW_SPECTRUM = 3,
    LW_VIEW_COUNT = 4
};
/* The steps [start, end) of a view. */
typedef struct {
    size_t start;
    size_t end;
    size_t quantile_count;
} lw_quantile_interval;
/* Returns the number of intervals of `view`, and writes them to `intervals` unless it is NULL. */
size_t lw_list_quantile_intervals(const lw_node *node, size_t view,
                                  lw_quantile_interval *intervals);

/* Returns the fractional index, among `value_count` sorted values, of the quantile at
 * `quantile_index` of `quantile_count` evenly spaced ones. A single quantile is the median. */
static inline float lw_get_quantile_position(size_t value_count, size_t quantile_count,
                                             int quantile_index) {
    return quantile_count > 1
               ? (float)(value_count - 1) / (float)(quantile_count - 1) * (float)quantile_index
               : (float)(value_count - 1) / 2;
}

/* Raw curves to a row of standardized statistics, the basic ones first. Settings: channels. */
extern const lw_operator lw_op_summary;
enum { LW_SUMMARY_CENTER, LW_SUMMARY_SCALE };
/* After the length, each channel has its last, maximum, minimum and mean sample. */
enum { LW_SUMMARY_BASIC_STATISTIC_COUNT = 4 };

/* The distance to the nearest stored point, times a factor. Settings: points, factor. */
extern const lw_operator lw_op_nearest;
enum { LW_NEAREST_POINTS, LW_NEAREST_SQUARED_NORMS };

/* Temperature scaling of probabilities. Settings: power (the inverse temperature). */
extern const lw_operator lw_op_temper;
/* Returns log(probability + 0.001), which lw_op_temper multiplies by the inverse temperature. */
float lw_probability_to_logit(float probability);

/* Returns the registered operator at `index`; NULL past the last. The result is static. */
const lw_operator *lw_get_operator(size_t index);
