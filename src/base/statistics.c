#include "base/statistics.h"

#include "base/memory.h"
#include "platform/libc.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double lw_compute_quantile(double *values, size_t value_count, double probability) {
    qsort(values, value_count, sizeof *values, compare_doubles);
    size_t rank = (size_t)fmax(1, ceil(probability * (double)value_count - 1e-9));
    return values[lw_min(value_count, rank) - 1];
}

static int compare_indices_by_value(const void *a, const void *b, void *values) {
    size_t first = *(const size_t *)a;
    size_t second = *(const size_t *)b;
    int order = compare_doubles((const double *)values + first, (const double *)values + second);
    return order ? order : (first > second) - (first < second);
}

void lw_sort_indices_by_value(size_t *indices, size_t index_count, const double *values) {
    lw_sort_items(indices, index_count, sizeof *indices, compare_indices_by_value, (void *)values);
}

size_t *lw_argsort_values(const double *values, size_t value_count) {
    size_t *indices = lw_alloc_zeroed(value_count, sizeof *indices);
    if (!indices)
        return NULL;
    for (size_t i = 0; i < value_count; i++)
        indices[i] = i;
    lw_sort_indices_by_value(indices, value_count, values);
    return indices;
}

/* Welford's online algorithm, which stays accurate when the means are large. */
double lw_compute_correlation(const double *x, const double *y, size_t pair_count) {
    double finite_count = 0;
    double mean_x = 0;
    double mean_y = 0;
    double sum_xx = 0;
    double sum_yy = 0;
    double sum_xy = 0;
    for (size_t i = 0; i < pair_count; i++) {
        if (!isfinite(x[i]) || !isfinite(y[i]))
            continue;
        double delta_x = x[i] - mean_x;
        double delta_y = y[i] - mean_y;
        finite_count++;
        mean_x += delta_x / finite_count;
        mean_y += delta_y / finite_count;
        sum_xx += delta_x * (x[i] - mean_x);
        sum_yy += delta_y * (y[i] - mean_y);
        sum_xy += delta_x * (y[i] - mean_y);
    }
    return sum_xx > 0 && sum_yy > 0 ? sum_xy / sqrt(sum_xx * sum_yy) : NAN;
}
