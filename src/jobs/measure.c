/* The measure job: predicts a value, such as a mass, from a window of signals. */
#include "metrics/gauge_capability.h"
#include "metrics/regression_metrics.h"
#include "training/data_cleaning.h"
#include "training/input_checks/consistency_fit.h"
#include "training/targets/value_target.h"

#define CANDIDATES(X)                                                                              \
    X(conv_bigru, THOROUGH)                                                                        \
    X(plateau, BASELINE)                                                                           \
    X(ridge, DEFAULT)                                                                              \
    X(rocket, DEFAULT)                                                                             \
    X(quant, DEFAULT)                                                                              \
    X(minirocket, DEFAULT)                                                                         \
    X(residual_mlp, ON_REQUEST)                                                                    \
    X(birnn, ON_REQUEST)                                                                           \
    X(bilstm, ON_REQUEST)                                                                          \
    X(bigru, ON_REQUEST)                                                                           \
    X(conv_mlp, ON_REQUEST)                                                                        \
    X(conv_birnn, ON_REQUEST)                                                                      \
    X(conv_bilstm, ON_REQUEST)
LW_DEFINE_CANDIDATES(candidates, CANDIDATES);

static lw_status prepare_examples(const lw_train_config *config, lw_model *model,
                                  lw_examples *examples, lw_indices *indices, lw_error *error) {
    LW_TRY(lw_filter_examples(config, examples, &model->inference.schema, indices, error));
    LW_TRY(lw_fit_target_scale(&model->inference, examples, *indices, error));
    return lw_fit_channel_consistency(&model->inference.schema, examples, *indices, error);
}

static json_t *serialize_metrics(const lw_model *model, lw_evaluation_set set,
                                 const lw_evaluation_config *config) {
    lw_gauge_study study;
    if (lw_compute_gauge_study(&model->inference, set, lw_get_tolerance(model, config), &study,
                               NULL) != LW_OK)
        return NULL;
    json_t *object = lw_serialize_regression_metrics(
        lw_compute_regression_metrics(&model->inference, set, 0, 1));
    lw_serialize_gauge_study(&study, &object);
    return object;
}

const lw_job lw_job_measure = {
    .name = "measure",
    .input_kind = LW_INPUT_CURVES,
    .target_type = &lw_value_target,
    .candidates = candidates,
    .serialize_metrics = serialize_metrics,
    .splitter = &lw_reference_value_splitter,
    .feature_extractor = &lw_curve_feature_extractor,
    .uses_ensemble = true,
    .prepare_examples = prepare_examples,
};
