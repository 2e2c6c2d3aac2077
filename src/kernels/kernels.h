/* Arithmetic kernels on raw pointers, with no heap allocation or I/O. set.c compiles the sources in
 * vector/ once per instruction set. Within one set, the result for a row never depends on the other
 * rows of a call. All sizes and strides are in floats. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A borrowed view of rows that start `stride` floats apart. A stride of 0 repeats one row. */
typedef struct {
    float *data;
    size_t stride;
} lw_rows;

/* A block of memory to prefetch. */
typedef struct {
    lw_rows rows;
    size_t row_count;
    size_t column_count;
} lw_prefetch_region;

/* A matrix multiplication, c = addend + a b, with a [row_count][depth] and b [depth][column_count].
 * Every sum is accumulated in the order of depth.
 *
 * b is read in panels of the kernel set's `panel_width` columns: element (k, n) is at
 * (n / panel_width) * b_panel_stride + k * b_row_stride + n % panel_width. This describes both
 * packed and row-major matrices. Rows of b are read in whole vectors, so one cache line past its
 * end must be readable. */
typedef struct {
    size_t row_count;
    size_t column_count;
    size_t depth;
    const float *a; /* element (m, k) is at m * a_row_stride + k * a_column_stride */
    size_t a_row_stride;
    size_t a_column_stride;
    const float *b;
    size_t b_row_stride;
    size_t b_panel_stride;
    const float *b_paired; /* optional: the packed even rows of a paired b, for a single row of a */
    lw_rows addend;        /* zero if `data` is NULL; may alias c */
    lw_rows c;
    /* Alternating this between calls reuses the part of b that is still in the cache. */
    bool last_panel_first;
    lw_prefetch_region *prefetch_regions; /* optional; consumed as they are prefetched */
    size_t prefetch_region_count;
} lw_gemm;

/* Model files store these values. */
typedef enum {
    LW_CELL_RNN = 0,
    LW_CELL_GRU = 1,
    LW_CELL_LSTM = 2,
    LW_CELL_TYPE_COUNT = 3
} lw_cell_type;

/* One time step of a recurrent cell, with PyTorch's equations and gate order. A row holds its gates
 * consecutively, `unit_count` floats each. */
typedef struct {
    size_t row_count;
    size_t unit_count;
    lw_rows projected; /* x W + b */
    lw_rows gates;     /* h U + b on entry; the gate activations after the forward step */
    lw_rows h_previous;
    lw_rows h;
    lw_rows memory_previous;
    lw_rows memory; /* LSTM: the cell state. GRU: h U + b of the candidate */
    /* Backward pass only */
    lw_rows d_out;    /* from the layer above */
    lw_rows d_h;      /* from the next step; on return, the term that bypasses U */
    lw_rows d_memory; /* LSTM: from the next step; on return, for the previous step */
    lw_rows d_projected;
    lw_rows d_gates; /* GRU only; in the other cells it equals d_projected */
} lw_cell_step;

/* One Adam update, w -= learning_rate * m / (sqrt(v) + epsilon). The bias corrections are folded
 * into `learning_rate` and `epsilon`. */
typedef struct {
    float gradient_scale;
    float beta1;
    float beta2;
    float learning_rate;
    float epsilon;
} lw_adam_step;

/* A dynamic time warping (DTW) query, which is compared with `lane_count` references at once. */
typedef struct {
    size_t step_count;
    size_t channel_count;
    size_t band_radius; /* the maximum distance between two matched points, in steps */
    const float *query; /* [step][channel], like its envelopes and each reference */
    const float *upper_envelope;
    const float *lower_envelope;
    float *scratch; /* (step_count * (channel_count + 2) + 2) * lane_count floats */
} lw_dtw_query;

/* Additive attention: scores[j] = sum over i of v[i] * tanh(keys[j][i] + query[i]). */
typedef struct {
    size_t key_count;
    size_t key_size;
    const float *keys;
    const float *query;
    const float *v;
    float *scores; /* in the backward pass, their gradient */
    /* Backward pass only */
    float *d_keys; /* accumulated */
    float *d_query;
    float *d_v; /* accumulated */
} lw_attention;

/* The maximum floats per vector, and the number of competing kernels in a Hydra group. */
enum { LW_MAX_LANES = 16, LW_HYDRA_GROUP_SIZE = 8 };

/* The kernels of one instruction set. */
typedef struct {
    const char *name;
    size_t lane_count;  /* floats per vector */
    size_t panel_width; /* columns per panel of a packed matrix */
    void (*multiply_matrices)(const lw_gemm *gemm);
    void (*cell_forward[LW_CELL_TYPE_COUNT])(const lw_cell_step *step);
    void (*cell_backward[LW_CELL_TYPE_COUNT])(const lw_cell_step *step);
    /* out = scale_a * a + scale_b * b */
    void (*add_scaled)(size_t count, float scale_a, const float *a, float scale_b, const float *b,
                       float *out);
    /* out = a * b */
    void (*multiply_elements)(size_t count, const float *a, const float *b, float *out);
    /* destination = source */
    void (*copy_rows)(size_t row_count, size_t column_count, lw_rows source, lw_rows destination);
    /* destination += source */
    void (*add_rows)(size_t row_count, size_t column_count, lw_rows source, lw_rows destination);
    /* Each of the `row_count` rows of `out` is the maximum of `window_size` rows of `in`. */
    void (*max_pool_forward)(size_t row_count, size_t window_size, size_t column_count,
                             const float *in, float *out);
    /* Assigns each gradient to the first maximum of its window. */
    void (*max_pool_backward)(size_t row_count, size_t window_size, size_t column_count,
                              const float *in, const float *out, const float *d_out, float *d_in);
    /* For local response normalization. With s = 1 + factor * sums, scales = s^-0.75 and
     * reciprocals = 1 / s. */
    void (*compute_lrn_scales)(size_t count, float factor, const float *sums, float *scales,
                               float *reciprocals);
    /* out = condition > 0 ? in : 0, which is both ReLU and its gradient. */
    void (*mask_by_sign)(size_t count, const float *condition, const float *in, float *out);
    /* Zeroes the fraction `rate` of the values, selected by `seed`, and divides the others by
     * 1 - rate. */
    void (*apply_dropout)(size_t count, uint32_t seed, float rate, const float *in, float *out);
    float (*sum_squares)(size_t count, const float *values);
    /* Updates both moments and the weights. */
    void (*apply_adam)(size_t count, const lw_adam_step *adam, const float *gradient,
                       float *first_moment, float *second_moment, float *weights);
    void (*attention_forward)(const lw_attention *attention);
    void (*attention_backward)(const lw_attention *attention);
    /* out[i] = rows[i] . vector */
    void (*compute_dot_products)(size_t row_count, size_t column_count, const float *rows,
                                 const float *vector, float *out);
    void (*softmax_forward)(size_t count, const float *scores, float *probabilities);
    /* Converts the gradient of the probabilities to that of the scores, in place. */
    void (*softmax_backward)(size_t count, const float *probabilities, float *gradient);

    /* values[i] = column[indices[i]]; `range` receives their minimum and maximum. */
    void (*gather_values)(size_t count, const float *column, const uint32_t *indices, float *values,
                          float range[2]);
    /* Returns the sum of the weights whose value is at most `threshold`. If `weights` is NULL, each
     * weight is 1. */
    float (*sum_weights_below)(size_t count, const float *values, float threshold,
                               const float *weights);

    /* out = min(scale * |values - origin|, 1), or 1 for a NaN; squared if `is_squared`. */
    void (*compute_clamped_distances)(size_t count, const float *values, float origin, float scale,
                                      bool is_squared, float *out);

    /* Pools `values`, [step][kernel], over the steps for two biases per kernel, [2][kernel]. `out`
     * is [2][statistic][kernel]: the fraction of values above the bias and, if `statistic_count` is
     * 4, their mean excess, mean position and longest run. `kernel_count` must be a multiple of
     * LW_MAX_LANES. */
    void (*pool_rocket_features)(size_t step_count, size_t kernel_count, const float *values,
                                 const float *biases, size_t statistic_count, float *out);
    /* `values` is [step][LW_HYDRA_GROUP_SIZE][group], and `out` [2][LW_HYDRA_GROUP_SIZE][group]:
     * the square root of a kernel's sum over the steps where it is the maximum of its group, and
     * that of the number of steps where it is the minimum. `group_count` must be a multiple of
     * LW_MAX_LANES. */
    void (*pool_hydra_features)(size_t step_count, size_t group_count, const float *values,
                                float *out);

    /* Returns LB_Keogh, a lower bound on the squared DTW distance. */
    float (*compute_dtw_lower_bound)(const lw_dtw_query *dtw, const float *reference);
    /* Writes the squared DTW distance to each of `lane_count` references. All are infinite if none
     * can be within `limit`. */
    void (*compute_dtw_distances)(const lw_dtw_query *dtw, const float *const *references,
                                  float limit, float *distances);
} lw_kernels;

/* Returns the kernel set at `index` among those that the CPU supports, fastest first; NULL past the
 * last. The result is static. */
const lw_kernels *lw_get_kernels(size_t index);

/* Returns the number of floats that lw_pack_matrix writes. */
size_t lw_get_packed_size(size_t panel_width, size_t depth, size_t column_count);
/* Packs `matrix`, whose element (k, n) is at k * row_stride + n * column_stride, as the b of an
 * lw_gemm with b_row_stride = panel_width and b_panel_stride = depth * panel_width. */
void lw_pack_matrix(size_t panel_width, size_t depth, size_t column_count, const float *matrix,
                    size_t row_stride, size_t column_stride, float *packed);

/* Rounds `matrix` in place to the paired form, which changes a weight by at most 1/256 of its
 * value. `depth` must be even.
 *
 * In a paired matrix, each weight of an odd row has only its high 16 bits, and they equal the low
 * 16 bits of the weight in the preceding row. The even rows therefore encode the whole matrix, and
 * one shift decodes them. Multiplying one row by a large matrix is limited by cache bandwidth, so
 * reading half the bytes takes half the time. */
void lw_pair_rows(size_t depth, size_t column_count, float *matrix);
/* Returns whether `matrix` is in the paired form. */
bool lw_rows_are_paired(size_t depth, size_t column_count, const float *matrix);
