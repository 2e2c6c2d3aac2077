/* The registry of jobs. */
#pragma once

#include "training/job.h"

/* Each is defined in the file of its name. */
extern const lw_job lw_job_classify, lw_job_measure, lw_job_forecast, lw_job_match, lw_job_retrieve;

/* Returns the job at `index`; NULL past the last. */
const lw_job *lw_get_job(size_t index);
/* Finds the job named `name`. Returns LW_BAD_CALL if there is none. */
lw_status lw_find_job(const char *name, const lw_job **job, lw_error *error);
/* Returns the method that fitted `model`; NULL if its job has no candidate of that name, as for an
 * ensemble. */
const lw_method *lw_find_model_method(const lw_model *model);
