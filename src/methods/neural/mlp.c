/* A multilayer perceptron on the job's features. Its config is an lw_trainer_config. */
#include "methods/neural/layers.h"
#include "methods/neural/trainer.h"

static const lw_trainer_defaults trainer_defaults = {.step_count = 20000, .learning_rate = 1e-3};

static lw_status fit_network(const lw_fit_request *request, const lw_trainer_config *config,
                             lw_trainer_defaults defaults, lw_fit_result *result, lw_error *error) {
    lw_graph *graph = &result->graph;
    LW_TRY(lw_add_feature_extractor(request, graph, error));
    size_t node = lw_add_mlp(graph, graph->node_count - 1, &config->unit_counts);
    return lw_train_network(request, config, node, defaults, result, error);
}

static lw_status fit_mlp(const lw_fit_request *request, const void *config, lw_fit_result *result,
                         lw_error *error) {
    return fit_network(request, config, trainer_defaults, result, error);
}

/* By default it fits the residual of a ridge regression. */
static lw_status fit_residual_mlp(const lw_fit_request *request, const void *config,
                                  lw_fit_result *result, lw_error *error) {
    lw_trainer_defaults defaults = trainer_defaults;
    defaults.fits_residual = true;
    return fit_network(request, config, defaults, result, error);
}

static lw_status resume_mlp(const lw_fit_request *request, const void *config,
                            const lw_warm_start *warm_start, lw_fit_result *result,
                            lw_error *error) {
    return lw_resume_network(request, config, warm_start, trainer_defaults, result, error);
}

const lw_method lw_method_mlp = {.name = "mlp",
                                 .option_group = &lw_trainer_options,
                                 .fit_graph = fit_mlp,
                                 .resume_fit = resume_mlp};
const lw_method lw_method_residual_mlp = {.name = "mlp",
                                          .option_group = &lw_trainer_options,
                                          .fit_graph = fit_residual_mlp,
                                          .resume_fit = resume_mlp};
