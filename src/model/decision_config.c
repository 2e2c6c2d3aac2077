#include "model/decision_config.h"

#include "inference/pass_score.h"

#define COMMANDS (LW_FOR_TRAIN | LW_FOR_PREDICT | LW_FOR_SERVE | LW_FOR_EVALUATE | LW_FOR_EXPORT)

/* Not the spec's default, which would override the value saved in a model. */
static const double default_max_escape = 0.01;

static const lw_option_spec specs[] = {
    {.info =
         {"max-escape", "RATE",
          "classify: the maximum fraction of nonconforming parts that pass (default 0.01, or as "
          "in training)",
          COMMANDS},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-9,
     .max_value = 1,
     .jobs = "classify",
     .requirements = LW_NEEDS_METHOD | LW_NEEDS_VALIDATION,
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(lw_decision_config, max_escape)},
    {.info = {"limit", "VALUE", "forecast: raise the alarm when the target crosses this value",
              COMMANDS},
     .type = LW_OPTION_NUMBER,
     .min_value = -1e30,
     .max_value = 1e30,
     .jobs = "forecast",
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(lw_decision_config, limit)},
    {.info = {"limit-side", "upper|lower",
              "forecast: whether --limit is an upper or a lower limit (default: as in training, or "
              "else upper if the training series start below it; required if they cross it "
              "without a matching trend)",
              COMMANDS},
     .type = LW_OPTION_CHOICE,
     .jobs = "forecast",
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(lw_decision_config, limit_side)},
    {.info = {"rate-limit", "CHANGE",
              "forecast: raise the alarm when the target changes by more than this in one step",
              COMMANDS},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-30,
     .max_value = 1e30,
     .jobs = "forecast",
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(lw_decision_config, rate_limit)}};

const lw_option_group lw_decision_options = {.config_size = sizeof(lw_decision_config),
                                             LW_SPECS(specs)};

lw_decision_config lw_resolve_decision_config(const lw_options *specified) {
    lw_decision_config config;
    lw_resolve_config(&lw_decision_options, NULL, specified, &config);
    return config;
}

static lw_decision_config get_saved_config(const lw_model *model) {
    return lw_resolve_decision_config(model->metadata.options);
}

static double get_value_or_default(double value, double default_value) {
    return isnan(value) ? default_value : value;
}

static lw_decision_config merge_configs(lw_decision_config saved,
                                        const lw_decision_config *specified) {
    if (!specified)
        return saved;
    return (lw_decision_config){
        .max_escape = get_value_or_default(specified->max_escape, saved.max_escape),
        .limit = get_value_or_default(specified->limit, saved.limit),
        .limit_side = specified->limit_side == LW_LIMIT_SIDE_UNSPECIFIED ? saved.limit_side
                                                                         : specified->limit_side,
        .rate_limit = get_value_or_default(specified->rate_limit, saved.rate_limit)};
}

double lw_get_max_escape(const lw_model *model, const lw_decision_config *config) {
    return get_value_or_default(merge_configs(get_saved_config(model), config).max_escape,
                                default_max_escape);
}

lw_decision_limits lw_resolve_decision_limits(const lw_model *model,
                                              const lw_decision_config *config) {
    const lw_inference_model *inference = &model->inference;
    lw_decision_config saved = get_saved_config(model);
    lw_decision_config merged = merge_configs(saved, config);
    /* The side that training inferred from its own limit also holds for a new limit. */
    bool is_upper = merged.limit_side == LW_LIMIT_SIDE_UNSPECIFIED
                        ? get_value_or_default(saved.limit, merged.limit) >= inference->scale.offset
                        : merged.limit_side == LW_LIMIT_SIDE_UPPER;
    bool has_new_threshold =
        config && !isnan(config->max_escape) && inference->calibration.bad_count;
    return (lw_decision_limits){
        .level = merged.limit,
        .side = is_upper ? 1 : -1,
        .max_step_change = merged.rate_limit,
        .pass_threshold = has_new_threshold ? lw_compute_pass_threshold(&inference->calibration,
                                                                        config->max_escape)
                                            : inference->pass_threshold};
}

lw_status lw_validate_max_escape(const lw_model *model, double max_escape, lw_error *error) {
    const lw_inference_model *inference = &model->inference;
    if (isnan(max_escape) || !inference->schema.has_classes || inference->case_base ||
        inference->calibration.bad_count)
        return LW_OK;
    return lw_fail(
        error, LW_BAD_CALL,
        "--max-escape %g requires the validation scores of nonconforming parts, but this model %s",
        max_escape,
        inference->schema.is_one_class   ? "is trained on good parts only"
        : inference->ok_class == LW_NONE ? "has no conforming class; train with --ok"
        : lw_model_get_warning(model)    ? "does not store them; retrain it"
                                         : "was validated on 0 such parts");
}

static lw_status validate_limit_side(const lw_model *model, const lw_decision_config *config,
                                     lw_error *error) {
    const lw_input *target = &model->inference.schema.inputs[0];
    const lw_target_scale *scale = &model->inference.scale;
    lw_decision_config saved = get_saved_config(model);
    lw_decision_config merged = merge_configs(saved, config);
    double level =
        get_value_or_default(saved.limit, merged.limit); /* which the side is inferred from */
    double side = lw_resolve_decision_limits(model, config).side;
    bool is_ambiguous =
        scale->trend == -side || (scale->trend == 0 && level > target->min && level < target->max);
    if (merged.limit_side != LW_LIMIT_SIDE_UNSPECIFIED || isnan(level) || !is_ambiguous)
        return LW_OK;
    return lw_fail(
        error, LW_BAD_CALL,
        "--limit %g requires --limit-side upper or lower: in training '%s' ranges from %g "
        "to %g, starts at %g and %s",
        level, target->name, target->min, target->max, scale->offset,
        scale->trend > 0   ? "has a rising trend"
        : scale->trend < 0 ? "has a falling trend"
                           : "has no trend");
}

lw_status lw_validate_decision_limits(const lw_model *model, const lw_decision_config *config,
                                      lw_error *error) {
    if (model->inference.schema.kind == LW_INPUT_SERIES)
        return validate_limit_side(model, config, error);
    /* The saved threshold already applies the saved rate. */
    if (!config || config->max_escape == get_saved_config(model).max_escape)
        return LW_OK;
    return lw_validate_max_escape(model, config->max_escape, error);
}
