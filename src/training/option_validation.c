#include "training/option_validation.h"

#include "training/candidates.h"

static lw_status check_jobs(const lw_option_spec *spec, const char *const *job_names,
                            size_t job_count, lw_error *error) {
    if (!spec->jobs)
        return LW_OK;
    for (size_t i = 0; i < job_count; i++)
        if (lw_matches_keyword(job_names[i], strlen(job_names[i]), spec->jobs))
            return LW_OK;
    LW_AUTO(lw_buffer_free) lw_buffer actual = {0};
    LW_AUTO(lw_buffer_free) lw_buffer expected = {0};
    for (size_t i = 0; i < job_count; i++)
        lw_buffer_append_list_item(&actual, job_names[i]);
    for (const char *character = spec->jobs; *character; character++)
        if (*character == '|')
            lw_buffer_append_string(&expected, ", ");
        else
            lw_buffer_append_bytes(&expected, character, 1);
    return lw_fail(error, LW_BAD_CALL, "--%s does not apply %s%s; it applies to: %s",
                   spec->info.name, job_count ? "to the job " : "without a model",
                   lw_buffer_get_string(&actual), lw_buffer_get_string(&expected));
}

lw_status lw_check_options_for_jobs(const lw_options *options, unsigned use,
                                    const char *const *job_names, size_t job_count,
                                    lw_error *error) {
    for (size_t i = 0; options && i < options->entry_count; i++)
        if (options->entries[i].spec->info.uses & use)
            LW_TRY(check_jobs(options->entries[i].spec, job_names, job_count, error));
    return LW_OK;
}

lw_status lw_check_job_options(const lw_options *options, unsigned use, const char *job_name,
                               lw_error *error) {
    return lw_check_options_for_jobs(options, use, &job_name, 1, error);
}

/* A saved option that the pipeline itself does not read belongs to a method. */
static bool depends_on_method(const lw_option_spec *spec, const lw_job *job) {
    if (spec->requirements & ~LW_NEEDS_VALIDATION)
        return true;
    const lw_option_group *const pipeline_groups[] = {&lw_train_options, &lw_read_options,
                                                      &lw_context_options, job->option_group};
    for (size_t i = 0; i < LW_COUNT(pipeline_groups); i++)
        if (lw_option_group_find_spec(pipeline_groups[i], spec->info.name))
            return false;
    return lw_is_saved_option(spec);
}

static bool uses_option(const lw_method *method, const lw_option_spec *spec) {
    if (spec->requirements & LW_NEEDS_NETWORK)
        return lw_method_is_network(method);
    if (spec->requirements & LW_NEEDS_PREPROCESSING)
        return !method->reads_raw_curves;
    return (spec->requirements & LW_NEEDS_METHOD) ||
           lw_option_group_find_spec(method->option_group, spec->info.name);
}

static lw_status check_methods(const lw_option_spec *spec, const lw_job *job,
                               const lw_candidate_list *candidates, lw_error *error) {
    if (!depends_on_method(spec, job))
        return LW_OK;
    for (size_t i = 0; i < candidates->count; i++)
        if (uses_option(candidates->items[i]->method, spec))
            return LW_OK;
    const char *name = spec->info.name;
    if (!candidates->count)
        return lw_fail(error, LW_BAD_CALL,
                       "--%s does not apply to the job %s without --target, which fits no method",
                       name, job->name);
    LW_AUTO(lw_buffer_free) lw_buffer actual = {0};
    LW_AUTO(lw_buffer_free) lw_buffer expected = {0};
    for (size_t i = 0; i < candidates->count; i++)
        lw_buffer_append_list_item(&actual, candidates->items[i]->method->name);
    for (const lw_candidate *candidate = job->candidates; candidate->method; candidate++)
        if (uses_option(candidate->method, spec))
            lw_buffer_append_list_item(&expected, candidate->method->name);
    if (!expected.length)
        return lw_fail(error, LW_BAD_CALL, "--%s does not apply to any method of the job %s", name,
                       job->name);
    return lw_fail(
        error, LW_BAD_CALL,
        "--%s does not apply to the job %s with %s; it needs --method to name one of: %s", name,
        job->name, lw_buffer_get_string(&actual), lw_buffer_get_string(&expected));
}

static lw_status check_training_option(const lw_train_config *config, const lw_option_spec *spec,
                                       const lw_candidate_list *candidates, lw_error *error) {
    if (!(spec->info.uses & LW_FOR_TRAIN))
        return LW_OK;
    LW_TRY(check_jobs(spec, &config->job->name, 1, error));
    LW_TRY(check_methods(spec, config->job, candidates, error));
    if ((spec->requirements & LW_NEEDS_VALIDATION) && config->validation_fraction == 0)
        return lw_fail(error, LW_BAD_CALL, "--%s does not apply to the job %s with --validation 0",
                       spec->info.name, config->job->name);
    return LW_OK;
}

lw_status lw_check_training_options(const lw_train_config *config,
                                    const lw_candidate_list *candidates, lw_error *error) {
    const lw_options *options = config->specified_options;
    for (size_t i = 0; options && i < options->entry_count; i++)
        LW_TRY(check_training_option(config, options->entries[i].spec, candidates, error));
    return LW_OK;
}

lw_status lw_remove_unused_options(lw_options *options, const lw_job *job, lw_error *error) {
    LW_AUTO(lw_train_config_free) lw_train_config config = {0};
    lw_candidate_list candidates;
    LW_TRY(lw_train_config_init(&config, job, options, error));
    LW_TRY(lw_resolve_candidates(&config, NULL, &candidates, error));
    /* A removal invalidates the strings of `config`, which the check does not read. */
    for (size_t i = options ? options->entry_count : 0; i--;) {
        const lw_option_spec *spec = options->entries[i].spec;
        lw_error cause;
        if (check_training_option(&config, spec, &candidates, &cause) == LW_OK)
            continue;
        lw_log_note(config.context, "ignored an option: %s", cause.message);
        lw_options_remove(options, spec);
    }
    return LW_OK;
}
