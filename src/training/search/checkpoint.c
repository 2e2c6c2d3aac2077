#include "training/search/checkpoint.h"

#include "base/file.h"

#include <xxhash.h>

enum { MAX_CHECKPOINT_SIZE = 200 };

/* `array` may be NULL. */
static uint64_t hash_array(const void *array, size_t byte_count, uint64_t seed) {
    return XXH3_64bits_withSeed(array, array ? byte_count : 0, seed);
}

uint64_t lw_hash_training_data(const lw_examples *examples, size_t sample_count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < examples->count; i++)
        hash = hash_array(&hash, sizeof hash, lw_hash_example(examples, i));
    hash = hash_array(examples->labels, examples->count * sizeof *examples->labels, hash);
    hash = hash_array(examples->targets, examples->count * sizeof *examples->targets, hash);
    hash = hash_array(examples->groups, examples->count * sizeof *examples->groups, hash);
    return hash_array(examples->times, sample_count * sizeof *examples->times, hash);
}

static uint64_t hash_string(const char *text, uint64_t seed) {
    return hash_array(text, strlen(text), seed);
}

void lw_format_checkpoint_path(const char *directory, uint64_t data_hash,
                               const lw_train_config *config, size_t fold_index, lw_buffer *path) {
    /* A sum, so that the order of the options has no effect */
    uint64_t hash = hash_string(lw_version(), data_hash) + hash_string(config->job->name, 0);
    const lw_options *options = config->specified_options;
    for (size_t i = 0; i < options->entry_count; i++)
        if (lw_is_saved_option(options->entries[i].spec))
            hash += hash_string(options->entries[i].text, hash_string(options->entries[i].name, 0));
    lw_buffer_append_format(path, "%s/%016llx-%zu", directory, (unsigned long long)hash,
                            fold_index + 1);
}

bool lw_load_checkpoint(const char *path, lw_trial_score *score) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    if (lw_file_read_prefix(path, MAX_CHECKPOINT_SIZE, &content, NULL) != LW_OK)
        return false;
    json_auto_t *array = json_loads(content.bytes, 0, NULL);
    lw_trial_score loaded;
    if (json_unpack(array, "[FFF]", &loaded.error, &loaded.mean_squared_error, &loaded.fold_count))
        return false;
    *score = loaded;
    return true;
}

lw_status lw_save_checkpoint(const char *path, const lw_trial_score *score, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    lw_buffer_append_format(&content, "[%.17g, %.17g, %.0f]\n", score->error,
                            score->mean_squared_error, score->fold_count);
    return lw_file_write(path, &content, error);
}
