/* The list of every option group, and the entry points that find an option by name. */
#include "analysis/inspection.h"
#include "api/option_registry.h"
#include "assembly/selective_assembly.h"
#include "features/grey_relational.h"
#include "features/preprocessing.h"
#include "jobs/registry.h"
#include "methods/neural/trainer.h"
#include "model/decision_config.h"
#include "prediction/batch_prediction.h"
#include "readers/expert_scores.h"
#include "report/html_page.h"
#include "simulate/simulation.h"
#include "training/option_validation.h"
#include "training/search/hyperparameter_search.h"
#include "training/search/trial_grid.h"

static lw_option_group_getter get_registered_group; /* may be NULL */

/* Every option group but the methods', in the order of the help. One line each. */
static const lw_option_group *const groups[] = {
    /* data and readers */
    &lw_role_options,
    &lw_read_options,
    &lw_expert_score_options,

    /* training */
    &lw_search_options,
    &lw_train_options,

    /* inference */
    &lw_decision_options,

    /* prediction, analysis, assembly, reports and simulation */
    &lw_prediction_options,
    &lw_assembly_options,
    &lw_inspection_options,
    &lw_report_options,
    &lw_simulation_options,

    /* features and the trainer */
    &lw_preprocessing_options,
    &lw_trainer_options,
    &lw_grey_options,
    &lw_dropout_options,

    /* the context */
    &lw_context_options,
};

/* A walk over the specs, in which those of a shared subgroup recur. */
typedef struct {
    const lw_option_spec **specs; /* receives each distinct spec; NULL to count them all */
    size_t spec_count;
} spec_list;

static void add_spec(spec_list *list, const lw_option_spec *spec) {
    for (size_t index = 0; list->specs && index < list->spec_count; index++)
        if (list->specs[index] == spec)
            return;
    if (list->specs)
        list->specs[list->spec_count] = spec;
    list->spec_count++;
}

static void add_group(spec_list *list, const lw_option_group *group) {
    const lw_option_spec *spec;
    for (size_t index = 0; (spec = lw_option_group_get_spec(group, index, NULL)); index++)
        add_spec(list, spec);
}

/* Writes the distinct specs to `specs` and returns their count; with NULL, an upper bound of it. */
static size_t list_specs(const lw_option_spec **specs) {
    spec_list list = {.specs = specs};
    for (size_t index = 0; get_registered_group && get_registered_group(index); index++)
        add_group(&list, get_registered_group(index));
    for (size_t index = 0; index < LW_COUNT(groups); index++)
        add_group(&list, groups[index]);
    for (size_t job = 0; lw_get_job(job); job++)
        add_group(&list, lw_get_job(job)->option_group);
    for (size_t job = 0; lw_get_job(job); job++)
        for (const lw_candidate *candidate = lw_get_job(job)->candidates; candidate->method;
             candidate++) {
            add_group(&list, candidate->method->option_group);
        }
    return list.spec_count;
}

void lw_register_option_groups(lw_option_group_getter get_group) {
    get_registered_group = get_group;
}

const lw_option_info *lw_option_at(size_t index) {
    const lw_option_spec *specs[list_specs(NULL)];
    return index < list_specs(specs) ? &specs[index]->info : NULL;
}

static lw_status find_option(const char *name, const lw_option_spec **spec, lw_error *error) {
    const lw_option_spec *specs[list_specs(NULL)];
    for (size_t index = 0, spec_count = list_specs(specs); index < spec_count; index++) {
        *spec = specs[index];
        if (strcmp(specs[index]->info.name, name) == 0)
            return LW_OK;
    }
    return lw_fail(error, LW_BAD_CALL,
                   "unknown option '%s': expected a name that lw_option_at lists", name);
}

lw_status lw_options_set(lw_options *options, const char *name, const char *value,
                         lw_error *error) {
    const lw_option_spec *option;
    LW_TRY(find_option(name, &option, error));
    return lw_options_set_value(options, option, value ? value : "", error);
}

lw_status lw_options_search(lw_options *options, const char *name, const char *values,
                            lw_error *error) {
    const lw_option_spec *option;
    LW_TRY(find_option(name, &option, error));
    return lw_set_search_values(options, option, values ? values : "", error);
}

lw_status lw_options_remove_unused(lw_options *options, const char *job_name, lw_error *error) {
    const lw_job *job;
    LW_TRY(lw_find_job(job_name, &job, error));
    return lw_remove_unused_options(options, job, error);
}

const char *lw_instruction_set(void) {
    return lw_get_kernels(0)->name;
}
