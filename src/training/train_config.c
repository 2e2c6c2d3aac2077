#include "training/train_config.h"

#include "training/job.h"

#define STRINGIFY(value) #value
#define EXPAND_TO_STRING(macro) STRINGIFY(macro)

static const lw_option_spec evaluation_specs[] = {
    {.info = {"ok", "CLASS",
              "classify: the class of conforming parts (default: OK, pass or good, if present)",
              LW_FOR_TRAIN | LW_FOR_EVALUATE},
     .jobs = "classify",
     .field_offset = offsetof(lw_evaluation_config, ok_class_name)},
    {.info = {"tolerance", "T",
              "the full width of the tolerance zone: for Cg and Cgk, or within which a part fits",
              LW_FOR_TRAIN | LW_FOR_EVALUATE | LW_FOR_MATCH},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-30,
     .max_value = 1e30,
     .jobs = "measure|match",
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(lw_evaluation_config, tolerance)}};

static const lw_option_subgroup evaluation_subgroups[] = {
    {&lw_decision_options, offsetof(lw_evaluation_config, decision)}};

const lw_option_group lw_evaluation_options = {.config_size = sizeof(lw_evaluation_config),
                                               LW_SPECS(evaluation_specs),
                                               LW_SUBGROUPS(evaluation_subgroups)};

static const lw_option_spec train_specs[] = {
    {.info = {"method", "NAME,NAME",
              "the method, or several to compare (default: auto, the job's default candidates)",
              LW_FOR_TRAIN},
     .requirements = LW_NEEDS_METHOD,
     .field_offset = offsetof(lw_train_config, method_names)},
    {.info = {"thorough", NULL, "add the job's slower candidates, such as its neural networks",
              LW_FOR_TRAIN},
     .type = LW_OPTION_FLAG,
     .requirements = LW_NEEDS_NETWORK,
     .field_offset = offsetof(lw_train_config, is_thorough)},
    {.info = {"validation", "FRACTION",
              "the fraction of the examples in each validation fold, and in a network's "
              "early-stopping set (default 0.2; 0 for none)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .max_value = 0.5,
     .flags = LW_OPTION_NOT_TUNABLE,
     .default_value = "0.2",
     .field_offset = offsetof(lw_train_config, validation_fraction)},
    {.info = {"learning-curve", NULL,
              "also train on subsets of the data, to show whether more data would help",
              LW_FOR_TRAIN},
     .type = LW_OPTION_FLAG,
     .jobs = LW_GRAPH_JOBS,
     .requirements = LW_NEEDS_METHOD | LW_NEEDS_VALIDATION,
     .field_offset = offsetof(lw_train_config, has_learning_curve)},
    {.info = {"unusual", "FRACTION",
              "the fraction of normal examples that each novelty check may reject (default 0.005; "
              "0 disables those checks)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .max_value = 0.5,
     .jobs = LW_GRAPH_JOBS,
     .flags = LW_OPTION_NOT_TUNABLE,
     .default_value = EXPAND_TO_STRING(LW_DEFAULT_NOVELTY_FRACTION),
     .field_offset = offsetof(lw_train_config, novelty_fraction)},
    {.info = {"coverage", "FRACTION",
              "the probability that a prediction interval contains the target (default 0.9)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = 0.5,
     .max_value = 0.999,
     .jobs = LW_REGRESSION_JOBS,
     .requirements = LW_NEEDS_VALIDATION,
     .flags = LW_OPTION_NOT_TUNABLE,
     .default_value = "0.9",
     .field_offset = offsetof(lw_train_config, coverage)},
    {.info = {"pretrain", "DATA",
              "pretrain the network on this data, such as an accelerated life test", LW_FOR_TRAIN},
     .jobs = LW_GRAPH_JOBS,
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_train_config, pretraining_path)},
    {.info = {"from", "MODEL", "warm start: continue training the network in this model",
              LW_FOR_TRAIN},
     .jobs = LW_GRAPH_JOBS,
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_train_config, warm_start_path)}};

static const lw_option_subgroup train_subgroups[] = {
    {&lw_evaluation_options, offsetof(lw_train_config, evaluation)},
    {&lw_preprocessing_options, offsetof(lw_train_config, preprocessing)},
    {&lw_grey_options, offsetof(lw_train_config, grey)}};

const lw_option_group lw_train_options = {
    .config_size = sizeof(lw_train_config), LW_SPECS(train_specs), LW_SUBGROUPS(train_subgroups)};

/* Leaves `*config` NULL if `group` is NULL. */
static lw_status allocate_config(const lw_option_group *group, const lw_options *options,
                                 void **config, lw_error *error) {
    if (!group)
        return LW_OK;
    *config = lw_alloc_zeroed(1, group->config_size);
    if (!*config)
        return lw_fail_out_of_memory(error);
    lw_resolve_config(group, NULL, options, *config);
    return LW_OK;
}

lw_status lw_train_config_init(lw_train_config *config, const lw_job *job,
                               const lw_options *options, lw_error *error) {
    lw_resolve_config(&lw_train_options, NULL, options, config);
    config->job = job;
    config->context = lw_options_get_context(options);
    config->read = lw_resolve_read_config(options);
    config->specified_options = options;
    for (size_t i = 0; job->candidates[i].method; i++)
        LW_TRY(allocate_config(job->candidates[i].method->option_group, options,
                               &config->method_configs[i], error));
    return allocate_config(job->option_group, options, &config->job_config, error);
}

const void *lw_train_config_get_method_config(const lw_train_config *config,
                                              const lw_method *method) {
    size_t index = 0;
    while (config->job->candidates[index].method != method)
        index++;
    return config->method_configs[index];
}

lw_status lw_train_config_save_options(const lw_train_config *config, lw_model *model,
                                       lw_error *error) {
    const lw_options *options = config->specified_options;
    for (size_t i = 0; options && i < options->entry_count; i++) {
        const lw_option_entry *entry = &options->entries[i];
        if (lw_is_saved_option(entry->spec))
            LW_TRY(lw_options_set_saved_value(model->metadata.options, entry->name, entry->text,
                                              error));
    }
    return LW_OK;
}

void lw_train_config_free(lw_train_config *config) {
    lw_free_pointer(&config->job_config);
    for (size_t i = 0; i < LW_MAX_CANDIDATES; i++)
        lw_free_pointer(&config->method_configs[i]);
}

static lw_train_config resolve_saved_config(const lw_model *model) {
    lw_train_config config;
    lw_resolve_config(&lw_train_options, model->metadata.options, NULL, &config);
    return config;
}

double lw_get_tolerance(const lw_model *model, const lw_evaluation_config *config) {
    return config && !isnan(config->tolerance) ? config->tolerance
                                               : resolve_saved_config(model).evaluation.tolerance;
}

double lw_get_novelty_fraction(const lw_model *model) {
    return resolve_saved_config(model).novelty_fraction;
}
