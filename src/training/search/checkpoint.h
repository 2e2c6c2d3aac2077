/* Checkpoints of a search: one file for the score of each trial on each fold. */
#pragma once

#include "training/search/trial.h"

/* Returns a hash of the samples, targets, groups and times of `examples`, which are whole series or
 * curves with `sample_count` samples a channel in total. */
uint64_t lw_hash_training_data(const lw_examples *examples, size_t sample_count);
/* Writes to the empty `path` the checkpoint file in `directory` for one trial and fold. Its name is
 * a hash of everything that can change the score: the data, the version, the job and the options.
 */
void lw_format_checkpoint_path(const char *directory, uint64_t data_hash,
                               const lw_train_config *config, size_t fold_index, lw_buffer *path);
/* Reads `score` from the file at `path`. Returns false, with `score` unchanged, if the file is
 * missing or incomplete. */
bool lw_load_checkpoint(const char *path, lw_trial_score *score);
/* Writes `score` to the file at `path`. */
lw_status lw_save_checkpoint(const char *path, const lw_trial_score *score, lw_error *error);
