#include "training/search/hyperparameter_search.h"

#include "base/file.h"
#include "training/candidates.h"
#include "training/option_validation.h"
#include "training/search/checkpoint.h"
#include "training/search/trial_grid.h"
#include "training/training_data.h"

typedef struct {
    size_t max_trial_count;           /* LW_NONE for all */
    const char *checkpoint_directory; /* may be NULL */
} search_config;

static const lw_option_spec specs[] = {
    {.info = {"trials", "N", "the number of combinations to sample at random (default: all)",
              LW_FOR_TUNE},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_TRIALS,
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(search_config, max_trial_count)},
    {.info = {"journal", "DIR",
              "the directory of the checkpoints from which a search resumes (default: "
              "MODEL.trials)",
              LW_FOR_TUNE},
     .field_offset = offsetof(search_config, checkpoint_directory)}};

const lw_option_group lw_search_options = {.config_size = sizeof(search_config), LW_SPECS(specs)};

enum { MIN_REMAINING_TRIALS = 3, MAX_REPORTED_TRIALS = 200 };

static const lw_trial_score failed_score = {
    .error = INFINITY, .mean_squared_error = INFINITY, .fold_count = INFINITY};

typedef struct {
    size_t trial_index;
    size_t fold_count; /* on which it was evaluated */
    double error_sum;
    double squared_error_sum;
} trial_result;

typedef struct {
    const lw_train_config *train_config; /* with the first value of each searched option */
    search_config config;
    const lw_team *team;
    lw_model *template_model; /* only its schema, with the dataset's roles and inputs */
    lw_dataset dataset;
    uint64_t data_hash;
    lw_trial_grid grid;     /* the trial with the index grid.trial_count is the default */
    trial_result *results;  /* the best first */
    lw_trial_score *scores; /* of the current round, in the order of `results` */
    size_t loaded_count;    /* of checkpoints */
} search_state;

typedef struct {
    lw_options *options; /* owned */
    lw_train_config config;
    lw_candidate_list candidates;
} trial_setup;

static void free_search(search_state *search) {
    lw_model_free(search->template_model);
    lw_dataset_free(&search->dataset);
    lw_trial_grid_free(&search->grid);
    free(search->results);
    free(search->scores);
}

static void free_trial_setup(trial_setup *setup) {
    lw_train_config_free(&setup->config);
    lw_options_free(setup->options);
}

static bool is_default_trial(const search_state *search, size_t trial_index) {
    return trial_index == search->grid.trial_count;
}

static void format_trial(const search_state *search, size_t trial_index, lw_buffer *buffer) {
    if (is_default_trial(search, trial_index))
        lw_buffer_append_string(buffer, "--method auto");
    else
        lw_trial_grid_format_trial(&search->grid, trial_index, buffer);
}

static lw_status apply_trial_options(const search_state *search, size_t trial_index,
                                     lw_options *options, lw_error *error) {
    const lw_option_spec *method_spec = lw_option_group_find_spec(&lw_train_options, "method");
    if (is_default_trial(search, trial_index)) {
        for (size_t i = 0; i < search->grid.axis_count; i++)
            lw_options_remove(options, search->grid.axes[i]->spec);
        lw_options_remove(options, method_spec);
        return LW_OK;
    }
    LW_TRY(lw_trial_grid_apply_trial(&search->grid, trial_index, options, error));
    if (search->train_config->method_names)
        return LW_OK;
    return lw_options_set_value(options, method_spec,
                                search->train_config->job->candidates->method->name, error);
}

/* The trial logs no notes, since training the best trial logs each once. */
static lw_status set_up_trial(const search_state *search, size_t trial_index, trial_setup *setup,
                              lw_error *error) {
    const lw_job *job = search->train_config->job;
    setup->options = lw_options_copy(search->train_config->specified_options);
    if (!setup->options)
        return lw_fail_out_of_memory(error);
    setup->options->context.note_callback = NULL;
    LW_TRY(apply_trial_options(search, trial_index, setup->options, error));
    LW_TRY(lw_remove_unused_options(setup->options, job, error));
    LW_TRY(lw_train_config_init(&setup->config, job, setup->options, error));
    LW_TRY(lw_resolve_candidates(&setup->config, NULL, &setup->candidates, error));
    if (setup->candidates.count > 1 && !is_default_trial(search, trial_index))
        return lw_fail(error, LW_BAD_CALL,
                       "invalid --method '%s' for tune: expected method names, one for each trial",
                       setup->config.method_names);
    return LW_OK;
}

/* Each fit needs its own model and examples, since preparing the examples modifies them. */
static lw_status extract_examples(search_state *search, const lw_train_config *config,
                                  lw_training_result *result, lw_error *error) {
    LW_TRY(lw_create_job_model(config, &result->model, error));
    const lw_schema *source = &search->template_model->inference.schema;
    lw_schema *schema = &result->model->inference.schema;
    LW_TRY(lw_schema_set_roles(schema, NULL, source, error));
    LW_TRY(lw_schema_copy_structure(schema, source, error));
    schema->id_from_files = source->id_from_files;
    return lw_build_training_examples(&search->dataset, &search->dataset.grouping, schema,
                                      &result->examples, error);
}

static lw_status fit_trial(search_state *search, const trial_setup *setup, size_t fold_index,
                           const char *stage_name, lw_trial_score *score, lw_error *error) {
    const lw_train_config *config = &setup->config;
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    LW_AUTO(lw_indices_free) lw_indices indices = {0};
    LW_TRY(lw_report_progress(config->context, stage_name, 0, "", error));
    LW_TRY(extract_examples(search, config, &result, error));
    LW_TRY(config->job->prepare_examples(config, result.model, &result.examples, &indices, error));
    lw_fit_request request = lw_create_fit_request(config, result.model, &result.examples, indices);
    request.training_set.stage_name = stage_name;
    return lw_evaluate_trial(config, &setup->candidates, &request, fold_index, result.model, score,
                             error);
}

/* Sets search->scores[rank], from a checkpoint if there is one. */
static lw_status run_trial(search_state *search, size_t rank, size_t fold_index,
                           const char *stage_name, lw_error *error) {
    size_t trial_index = search->results[rank].trial_index;
    lw_trial_score *score = &search->scores[rank];
    const char *directory = search->config.checkpoint_directory;
    LW_AUTO(free_trial_setup) trial_setup setup = {0};
    LW_AUTO(lw_buffer_free) lw_buffer path = {0};
    LW_TRY(set_up_trial(search, trial_index, &setup, error));
    if (directory) {
        lw_format_checkpoint_path(directory, search->data_hash, &setup.config, fold_index, &path);
        LW_TRY(lw_buffer_check_allocation(&path, error));
        if (lw_load_checkpoint(path.bytes, score)) {
            search->loaded_count++;
            return LW_OK;
        }
    }
    lw_error cause;
    lw_status status = fit_trial(search, &setup, fold_index, stage_name, score, &cause);
    if (status == LW_OK)
        return directory ? lw_save_checkpoint(path.bytes, score, error) : LW_OK;
    if (status != LW_BAD_DATA)
        return lw_fail(error, status, "%s", cause.message);
    *score = failed_score;
    LW_AUTO(lw_buffer_free) lw_buffer arguments = {0};
    format_trial(search, trial_index, &arguments);
    lw_log_note(search->train_config->context, "skipped the trial %s: %s",
                lw_buffer_get_string(&arguments), cause.message);
    return LW_OK;
}

static int compare_results(const void *first, const void *second) {
    const trial_result *a = first;
    const trial_result *b = second;
    if (a->error_sum != b->error_sum)
        return a->error_sum < b->error_sum ? -1 : 1;
    if (a->squared_error_sum != b->squared_error_sum)
        return a->squared_error_sum < b->squared_error_sum ? -1 : 1;
    return (a->trial_index > b->trial_index) - (a->trial_index < b->trial_index);
}

/* Evaluates the best `active_count` trials on one fold, ranks them, and lowers `fold_count` to the
 * number of folds that they all have. */
static lw_status run_round(search_state *search, size_t fold_index, size_t active_count,
                           double *fold_count, lw_error *error) {
    const lw_team *team = search->team;
    for (size_t i = 0; i < active_count; i++)
        search->scores[i] = failed_score;
    for (size_t local_index = 0, task_index;
         (task_index = team ? team->next(fold_index) : local_index++) < active_count;) {
        char stage_name[64];
        lw_format_string(stage_name, sizeof stage_name, "fold %zu, trial %zu/%zu", fold_index + 1,
                         task_index + 1, active_count);
        /* Later trials tend to be larger. They run first, which balances the processes' load. */
        LW_TRY(run_trial(search, active_count - 1 - task_index, fold_index, stage_name, error));
    }
    if (team)
        team->least(&search->scores->error, active_count * sizeof(lw_trial_score) / sizeof(double));
    for (size_t i = 0; i < active_count; i++) {
        search->results[i].error_sum += search->scores[i].error;
        search->results[i].squared_error_sum += search->scores[i].mean_squared_error;
        search->results[i].fold_count++;
        *fold_count = fmin(*fold_count, search->scores[i].fold_count);
    }
    qsort(search->results, active_count, sizeof *search->results, compare_results);
    for (size_t i = 0; i < active_count; i++)
        if (!is_default_trial(search, search->results[i].trial_index) &&
            isfinite(search->results[i].error_sum))
            return LW_OK;
    return lw_fail(error, LW_BAD_DATA, "none of the %zu trials could be fitted on fold %zu",
                   active_count - 1, fold_index + 1);
}

/* Keeps the better half of the grid's trials, and the default trial. Returns how many remain. */
static size_t halve_trials(search_state *search, size_t active_count) {
    size_t grid_count = active_count - 1;
    size_t remaining_count =
        lw_min(grid_count, lw_max(MIN_REMAINING_TRIALS, lw_divide_round_up(grid_count, 2)));
    for (size_t i = grid_count; i > remaining_count; i--) {
        if (!is_default_trial(search, search->results[i].trial_index))
            continue;
        trial_result default_result = search->results[i];
        search->results[i] = search->results[i - 1];
        search->results[i - 1] = default_result;
    }
    return remaining_count + 1;
}

static json_t *serialize_trials(const search_state *search) {
    json_t *trials = json_array();
    for (size_t i = 0; i < lw_min(search->grid.trial_count + 1, MAX_REPORTED_TRIALS); i++) {
        const trial_result *result = &search->results[i];
        LW_AUTO(lw_buffer_free) lw_buffer arguments = {0};
        format_trial(search, result->trial_index, &arguments);
        lw_json_append(
            &trials,
            json_pack("{ss so so}", "settings", arguments.failed ? NULL : arguments.bytes, "folds",
                      lw_json_create_size(result->fold_count), "error",
                      lw_json_create_number(result->error_sum / (double)result->fold_count)));
    }
    return trials;
}

static lw_status train_best_trial(search_state *search, lw_training_result *result,
                                  lw_error *error) {
    size_t trial_index = search->results[0].trial_index;
    LW_AUTO(free_trial_setup) trial_setup setup = {0};
    LW_TRY(set_up_trial(search, trial_index, &setup, error));
    setup.config.context = search->train_config->context;
    LW_TRY(extract_examples(search, &setup.config, result, error));
    if (is_default_trial(search, trial_index))
        lw_log_note(setup.config.context,
                    "no trial has a lower error than --method auto, so the model uses that");
    lw_training_plan plan = {.candidates = setup.candidates, .reports_first_fold_only = true};
    LW_TRY(lw_fit_model(&setup.config, &plan, result, error));
    lw_json_set(&result->model->metadata.report, "trials", serialize_trials(search));
    return result->model->metadata.report ? LW_OK : lw_fail_out_of_memory(error);
}

/* Rejects an option that no trial's method uses, and merges the trials that differ only in options
 * that their method does not use. */
static lw_status create_trials(search_state *search, lw_error *error) {
    lw_trial_grid *grid = &search->grid;
    LW_TRY(lw_trial_grid_init(search->train_config->specified_options,
                              search->config.max_trial_count, grid, error));
    lw_candidate_list candidates = {0};
    for (size_t i = 0; i < grid->trial_count; i++) {
        LW_AUTO(free_trial_setup) trial_setup setup = {0};
        LW_TRY(set_up_trial(search, i, &setup, error));
        lw_add_candidate(&candidates, setup.candidates.items[0]);
        lw_trial_grid_mark_unused_axes(grid, i, setup.options);
    }
    LW_TRY(lw_check_training_options(search->train_config, &candidates, error));
    LW_TRY(lw_trial_grid_remove_duplicates(grid, error));
    search->results = lw_alloc_zeroed(grid->trial_count + 1, sizeof *search->results);
    search->scores = lw_alloc_zeroed(grid->trial_count + 1, sizeof *search->scores);
    if (!search->results || !search->scores)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i <= grid->trial_count; i++)
        search->results[i].trial_index = i;
    return LW_OK;
}

static lw_status check_search_options(const lw_train_config *config, lw_error *error) {
    if (config->job->train_model)
        return lw_fail(error, LW_BAD_CALL,
                       "tune does not support the job %s: `train %s` selects its hyperparameters",
                       config->job->name, config->job->name);
    if (config->warm_start_path || config->pretraining_path)
        return lw_fail(error, LW_BAD_CALL, "--from and --pretrain do not apply to tune");
    if (config->validation_fraction == 0)
        return lw_fail(error, LW_BAD_CALL, "tune requires --validation > 0; got 0");
    return lw_check_job_options(config->specified_options, LW_FOR_TRAIN, config->job->name, error);
}

static lw_status read_dataset(search_state *search, const char *path, lw_error *error) {
    const lw_train_config *config = search->train_config;
    LW_TRY(lw_create_job_model(config, &search->template_model, error));
    lw_schema *schema = &search->template_model->inference.schema;
    LW_TRY(lw_read_training_dataset(config, path, schema, &search->dataset, error));
    if (schema->is_one_class)
        return lw_fail(error, LW_BAD_CALL,
                       "tune requires --target to name the column of the labels; got none");
    LW_AUTO(lw_training_result_free) lw_training_result result = {0};
    LW_TRY(extract_examples(search, config, &result, error));
    const lw_examples *examples = &result.examples;
    search->data_hash = lw_hash_training_data(
        examples, examples->times ? search->dataset.grouping.offsets[examples->count] : 0);
    return LW_OK;
}

lw_status lw_search_hyperparameters(const lw_train_config *config, const char *path,
                                    const lw_team *team, lw_training_result *result,
                                    lw_error *error) {
    LW_AUTO(free_search) search_state search = {.train_config = config, .team = team};
    lw_resolve_config(&lw_search_options, NULL, config->specified_options, &search.config);
    LW_TRY(check_search_options(config, error));
    LW_TRY(create_trials(&search, error));
    LW_TRY(read_dataset(&search, path, error));
    if (search.config.checkpoint_directory)
        LW_TRY(lw_create_directories(search.config.checkpoint_directory, error));
    double fold_count = LW_MAX_FOLDS;
    size_t active_count = search.grid.trial_count + 1;
    for (size_t fold_index = 0; (double)fold_index < fold_count; fold_index++) {
        LW_TRY(run_round(&search, fold_index, active_count, &fold_count, error));
        active_count = halve_trials(&search, active_count);
    }
    if (search.loaded_count)
        lw_log_note(config->context, "loaded %zu checkpoint%s from %s", search.loaded_count,
                    lw_get_plural_suffix(search.loaded_count), search.config.checkpoint_directory);
    return team && team->rank ? LW_OK : train_best_trial(&search, result, error);
}
