/* Two tests on the most recent parts: their fraction that is out of distribution, and their channel
 * means against those of the first parts that the version predicted. A line's mix of parts is
 * seldom that of the training data, so means are compared only with the line's own. Medians make
 * the comparison robust to a few nonconforming parts. */
#include "station/core/drift.h"

#include "base/statistics.h"
#include "store/records.h"
#include "training/train_config.h"

#include <math.h>

enum { MAX_WINDOW_SIZE = 200, MIN_WINDOW_SIZE = 50 };
/* In standard deviations of the reference window. By chance, the medians of 50 parts differ by
 * about 0.25. */
static const double max_median_shift = 1.25;
/* The interdecile range of a normal distribution, in standard deviations. */
static const double interdecile_range = 2.563;

typedef struct {
    lw_drift_sample *samples;
    size_t sample_count;
} drift_window;

/* Returns NAN if fewer than MIN_WINDOW_SIZE samples have the channel. */
static double compute_channel_quantile(drift_window window, size_t channel, double probability) {
    double means[MAX_WINDOW_SIZE];
    size_t mean_count = 0;
    for (size_t i = 0; i < window.sample_count; i++)
        if (isfinite(window.samples[i].channel_means[channel]))
            means[mean_count++] = window.samples[i].channel_means[channel];
    return mean_count < MIN_WINDOW_SIZE ? NAN : lw_compute_quantile(means, mean_count, probability);
}

static void check_novelty_rate(const lw_model *model, drift_window recent, json_t **signs) {
    size_t novel_count = 0;
    for (size_t i = 0; i < recent.sample_count; i++)
        novel_count += recent.samples[i].is_novel;
    double expected_fraction = fmax(LW_DEFAULT_NOVELTY_FRACTION, lw_get_novelty_fraction(model));
    if (recent.sample_count >= MIN_WINDOW_SIZE / 2 &&
        (double)novel_count > (0.1 + 2 * expected_fraction) * (double)recent.sample_count)
        lw_json_append(signs, json_sprintf("%zu of the last %zu parts were out of distribution "
                                           "(unlike anything in training).",
                                           novel_count, recent.sample_count));
}

static void check_channel_means(const lw_schema *schema, drift_window reference,
                                drift_window recent, json_t **signs) {
    for (size_t i = 0; i < lw_min(schema->input_count, LW_MAX_CHANNEL_MEANS); i++) {
        double reference_median = compute_channel_quantile(reference, i, 0.5);
        double recent_median = compute_channel_quantile(recent, i, 0.5);
        double deviation = (compute_channel_quantile(reference, i, 0.9) -
                            compute_channel_quantile(reference, i, 0.1)) /
                           interdecile_range;
        if (fabs(recent_median - reference_median) > max_median_shift * deviation)
            lw_json_append(signs,
                           json_sprintf("The mean of '%s' has moved from %.5g to %.5g since "
                                        "this version was activated.",
                                        schema->inputs[i].name, reference_median, recent_median));
    }
}

json_t *lw_detect_drift(lw_store *store, const lw_model_version *version) {
    size_t capacity = 2 * (size_t)MAX_WINDOW_SIZE;
    LW_OWNED lw_drift_sample *samples = lw_alloc_zeroed(capacity, sizeof *samples);
    if (!samples)
        return NULL;
    drift_window recent = {.samples = samples};
    drift_window reference = {.samples = samples + MAX_WINDOW_SIZE};
    size_t available_count = lw_store_count_drift_samples(store, version->number, capacity);
    recent.sample_count = lw_store_read_newest_drift_samples(
        store, version->number, lw_max(MIN_WINDOW_SIZE, available_count / 2), recent.samples);
    int64_t first_recent_record = recent.sample_count ? samples[recent.sample_count - 1].number : 0;
    reference.sample_count = lw_store_read_oldest_drift_samples(
        store, version->number, first_recent_record, MAX_WINDOW_SIZE, reference.samples);
    json_t *signs = json_array();
    check_novelty_rate(version->model, recent, &signs);
    check_channel_means(&version->model->inference.schema, reference, recent, &signs);
    return signs;
}
