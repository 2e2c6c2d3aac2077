/* Rejects the options that would have no effect on a job or on the methods that it fits. */
#pragma once

#include "training/job.h"

/* Returns LW_BAD_CALL if an option of the call `use` (LW_FOR_*) applies to none of the `job_count`
 * jobs in `job_names`. Options of other calls are skipped, so that a program can pass one
 * lw_options to several calls. */
lw_status lw_check_options_for_jobs(const lw_options *options, unsigned use,
                                    const char *const *job_names, size_t job_count,
                                    lw_error *error);
/* The same for one job. */
lw_status lw_check_job_options(const lw_options *options, unsigned use, const char *job_name,
                               lw_error *error);

/* Returns LW_BAD_CALL for the first specified training option that has no effect when the job fits
 * `candidates`, which is empty for one-class training. */
lw_status lw_check_training_options(const lw_train_config *config,
                                    const lw_candidate_list *candidates, lw_error *error);
/* Resolves --method for `job`, and removes from `options` the training options that have no effect
 * with it, with a note for each. */
lw_status lw_remove_unused_options(lw_options *options, const lw_job *job, lw_error *error);
