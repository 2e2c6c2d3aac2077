#include "jobs/registry.h"

static const lw_job *const jobs[] = {
    &lw_job_classify, &lw_job_measure, &lw_job_forecast, &lw_job_match, &lw_job_retrieve,
};

const lw_job *lw_get_job(size_t index) {
    return index < LW_COUNT(jobs) ? jobs[index] : NULL;
}

const char *lw_job_at(size_t index) {
    return index < LW_COUNT(jobs) ? jobs[index]->name : NULL;
}

lw_status lw_find_job(const char *name, const lw_job **job, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer known_names = {0};
    for (size_t i = 0; i < LW_COUNT(jobs); i++) {
        *job = jobs[i];
        if (strcmp(name, jobs[i]->name) == 0)
            return LW_OK;
        lw_buffer_append_list_item(&known_names, jobs[i]->name);
    }
    return lw_fail(error, LW_BAD_CALL, "there is no job '%s'; expected one of: %s", name,
                   lw_buffer_get_string(&known_names));
}

const lw_method *lw_find_model_method(const lw_model *model) {
    const lw_job *job;
    if (!model->metadata.method || lw_find_job(model->job, &job, NULL) != LW_OK)
        return NULL;
    const lw_candidate *candidate = job->candidates;
    while (candidate->method && strcmp(candidate->method->name, model->metadata.method) != 0)
        candidate++;
    return candidate->method;
}

const char *lw_method_at(const char *job, size_t index) {
    const lw_job *descriptor;
    if (lw_find_job(job, &descriptor, NULL) != LW_OK)
        return NULL;
    const lw_candidate *candidate = descriptor->candidates;
    for (; candidate->method && index; index--)
        candidate++;
    return candidate->method ? candidate->method->name : NULL;
}

unsigned lw_job_get_capabilities(const char *job_name) {
    const lw_job *job;
    if (lw_find_job(job_name, &job, NULL) != LW_OK)
        return 0;
    return job->capabilities | (job->input_kind == LW_INPUT_ROWS ? LW_JOB_TAKES_ROWS : 0);
}
