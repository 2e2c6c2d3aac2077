#include "numerics/kmeans.h"

#include "base/random_streams.h"
#include "base/statistics.h"

#include <math.h>
#include <string.h>

/* The centroids are fitted to at most MAX_SAMPLE_SIZE rows. */
enum { MAX_SAMPLE_SIZE = 1500, RESTART_COUNT = 5, MAX_ITERATIONS = 30, MAX_AUTO_CLUSTERS = 8 };

typedef struct {
    const lw_matrix *x;
    size_t cluster_count;
    float *centroids;        /* [cluster_count][x->column_count] */
    size_t *cluster_indices; /* by row of x */
} kmeans_state;

static const float *get_row(const lw_matrix *x, size_t row) {
    return x->data + row * x->column_count;
}

static float compute_squared_distance(size_t length, const float *a, const float *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < length; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

/* Searches the first `centroid_count` centroids, and writes the squared distance to the nearest. */
static size_t find_nearest_centroid(const kmeans_state *state, size_t centroid_count, size_t row,
                                    double *min_distance) {
    size_t length = state->x->column_count;
    size_t nearest = 0;
    *min_distance = INFINITY;
    for (size_t cluster = 0; cluster < centroid_count; cluster++) {
        double distance = compute_squared_distance(length, state->centroids + cluster * length,
                                                   get_row(state->x, row));
        nearest = distance < *min_distance ? cluster : nearest;
        *min_distance = fmin(distance, *min_distance);
    }
    return nearest;
}

/* Each centroid is a row, drawn in proportion to its squared distance from the earlier ones. */
static void init_centroids(const kmeans_state *state, lw_random *random) {
    size_t length = state->x->column_count;
    for (size_t cluster = 0; cluster < state->cluster_count; cluster++) {
        double total_weight = 0;
        for (size_t row = 0; row < state->x->row_count; row++) {
            double weight = 1;
            if (cluster)
                find_nearest_centroid(state, cluster, row, &weight);
            total_weight += weight;
            if (!row || lw_random_draw_uniform(random, 0, total_weight) < weight)
                memcpy(state->centroids + cluster * length, get_row(state->x, row),
                       length * sizeof(float));
        }
    }
}

/* Assigns each row to its nearest centroid. Returns the inertia: the sum of squared distances. */
static double assign_rows(const kmeans_state *state) {
    double inertia = 0;
    for (size_t row = 0; row < state->x->row_count; row++) {
        double distance;
        state->cluster_indices[row] =
            find_nearest_centroid(state, state->cluster_count, row, &distance);
        inertia += distance;
    }
    return inertia;
}

/* Returns the final inertia. */
static double run_lloyd_iterations(const kmeans_state *state) {
    size_t length = state->x->column_count;
    double previous_inertia = INFINITY;
    for (size_t iteration = 0;; iteration++) {
        double inertia = assign_rows(state);
        if (inertia >= previous_inertia || iteration == MAX_ITERATIONS)
            return inertia;
        previous_inertia = inertia;
        float sizes[LW_MAX_CLUSTERS] = {0};
        for (size_t row = 0; row < state->x->row_count; row++) {
            const float *values = get_row(state->x, row);
            float *centroid = state->centroids + state->cluster_indices[row] * length;
            float weight = 1 / ++sizes[state->cluster_indices[row]];
            for (size_t i = 0; i < length; i++)
                centroid[i] += weight * (values[i] - centroid[i]);
        }
    }
}

/* Rousseeuw's silhouette, summed over the rows: (b - a) / max(a, b), where a is a row's mean
 * distance to its own cluster and b that to the next nearest. */
static double sum_silhouette_scores(const kmeans_state *state) {
    const lw_matrix *x = state->x;
    double total = 0;
    for (size_t row = 0; row < x->row_count; row++) {
        double sums[LW_MAX_CLUSTERS] = {0};
        double counts[LW_MAX_CLUSTERS] = {0};
        for (size_t other = 0; other < x->row_count; other++) {
            sums[state->cluster_indices[other]] += sqrt((double)compute_squared_distance(
                x->column_count, get_row(x, row), get_row(x, other)));
            counts[state->cluster_indices[other]] += other != row;
        }
        size_t own_cluster = state->cluster_indices[row];
        double own_distance = sums[own_cluster] / counts[own_cluster];
        double next_distance = INFINITY;
        for (size_t cluster = 0; cluster < state->cluster_count; cluster++)
            if (cluster != own_cluster)
                next_distance = fmin(next_distance, sums[cluster] / counts[cluster]);
        double score = (next_distance - own_distance) / fmax(next_distance, own_distance);
        total += isnan(score) ? 0 : score;
    }
    return total;
}

/* Renumbers the clusters in descending order of size. */
static lw_status sort_clusters_by_size(const kmeans_state *state, lw_error *error) {
    double negated_sizes[LW_MAX_CLUSTERS] = {0};
    for (size_t row = 0; row < state->x->row_count; row++)
        negated_sizes[state->cluster_indices[row]]--;
    LW_OWNED size_t *order = lw_argsort_values(negated_sizes, state->cluster_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    size_t ranks[LW_MAX_CLUSTERS];
    for (size_t rank = 0; rank < state->cluster_count; rank++)
        ranks[order[rank]] = rank;
    for (size_t row = 0; row < state->x->row_count; row++)
        state->cluster_indices[row] = ranks[state->cluster_indices[row]];
    return LW_OK;
}

static lw_status sample_rows(const lw_matrix *x, lw_random *random, lw_matrix *sample,
                             lw_error *error) {
    LW_OWNED size_t *rows = lw_alloc_zeroed(x->row_count, sizeof *rows);
    if (!rows)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < x->row_count; row++)
        rows[row] = row;
    lw_shuffle_indices(random, rows, x->row_count);
    return lw_matrix_gather_rows(x, rows, lw_min(x->row_count, MAX_SAMPLE_SIZE), sample, error);
}

/* Leaves the restart with the lowest inertia in `state`. `scratch` has the size of the centroids.
 */
static void fit_centroids(const kmeans_state *state, float *scratch, lw_random *random) {
    kmeans_state restart = *state;
    restart.centroids = scratch;
    double min_inertia = INFINITY;
    for (size_t index = 0; index < RESTART_COUNT; index++) {
        init_centroids(&restart, random);
        double inertia = run_lloyd_iterations(&restart);
        if (inertia < min_inertia)
            memcpy(state->centroids, scratch,
                   state->cluster_count * state->x->column_count * sizeof *scratch);
        min_inertia = fmin(min_inertia, inertia);
    }
    run_lloyd_iterations(state);
}

lw_status lw_assign_clusters(const lw_matrix *x, size_t requested_count, const lw_context *context,
                             size_t *cluster_indices, lw_error *error) {
    lw_random random = lw_create_random(context, LW_STREAM_SUBSAMPLE);
    LW_AUTO(lw_matrix_free) lw_matrix sample = {0};
    LW_TRY(sample_rows(x, &random, &sample, error));
    size_t capacity = LW_MAX_CLUSTERS * x->column_count;
    LW_OWNED float *buffer = lw_alloc_zeroed(3 * capacity, sizeof *buffer);
    if (!buffer)
        return lw_fail_out_of_memory(error);
    kmeans_state best = {
        .x = x, .cluster_count = 1, .centroids = buffer, .cluster_indices = cluster_indices};
    kmeans_state trial = {.x = &sample,
                          .cluster_count = requested_count ? requested_count : 2,
                          .centroids = buffer + capacity,
                          .cluster_indices = cluster_indices};
    size_t max_count =
        requested_count ? requested_count : lw_min(MAX_AUTO_CLUSTERS, x->row_count / 3);
    double best_score = -INFINITY;
    for (; trial.cluster_count <= max_count; trial.cluster_count++) {
        double progress =
            (double)lw_min(trial.cluster_count, MAX_AUTO_CLUSTERS) / MAX_AUTO_CLUSTERS;
        LW_TRY(lw_report_progress(context, "clustering", progress, "", error));
        fit_centroids(&trial, buffer + 2 * capacity, &random);
        double score = requested_count ? 0 : sum_silhouette_scores(&trial);
        if (score <= best_score)
            continue;
        best_score = score;
        best.cluster_count = trial.cluster_count;
        memcpy(best.centroids, trial.centroids, capacity * sizeof *buffer);
    }
    assign_rows(&best);
    return sort_clusters_by_size(&best, error);
}
