#include "station/core/deployment.h"

#include "base/file.h"
#include "platform/file_access.h"
#include "readers/common.h"
#include "station/core/station_state.h"
#include "store/models.h"
#include "store/recipes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t lw_get_deployment_count(const lw_station *station) {
    return station->deployment_count;
}

lw_deployment *lw_get_deployment(const lw_station *station, size_t index) {
    return index < station->deployment_count ? &station->deployments[index] : NULL;
}

lw_deployment *lw_find_deployment(const lw_station *station, const char *name) {
    for (size_t i = 0; i < station->deployment_count; i++)
        if (strcmp(station->deployments[i].name, name) == 0)
            return &station->deployments[i];
    for (size_t i = 0; i < station->deployment_count; i++)
        if (lw_is_same_name(station->deployments[i].name, name))
            return &station->deployments[i];
    return NULL;
}

lw_model_version *lw_acquire_version(lw_station *station, lw_deployment *deployment) {
    if (!deployment)
        return NULL;
    lw_mutex_lock(&station->mutex);
    lw_model_version *version = deployment->active_version;
    version->reference_count++;
    lw_mutex_unlock(&station->mutex);
    return version;
}

void lw_release_version(lw_model_version **version) {
    lw_model_version *released = lw_move_pointer(version);
    if (!released || --released->reference_count)
        return;
    lw_model_free(released->model);
    free(released);
}

lw_status lw_read_version_file(lw_station *station, const lw_deployment *deployment, int64_t number,
                               lw_buffer *file, lw_error *error) {
    lw_store_begin_transaction(station->view_reader, LW_STORE_READ);
    lw_store_read_model(station->view_reader, deployment->name, number, file);
    LW_TRY(lw_store_end_transaction(station->view_reader, error));
    LW_TRY(lw_buffer_check_allocation(file, error));
    return file->length ? LW_OK
                        : lw_fail(error, LW_BAD_CALL, "the recipe '%s' has no version %lld",
                                  deployment->name, (long long)number);
}

static lw_status load_version(lw_station *station, const lw_deployment *deployment, int64_t number,
                              lw_model_version **version, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    *version = lw_alloc_zeroed(1, sizeof **version);
    if (!*version)
        return lw_fail_out_of_memory(error);
    (*version)->reference_count = 1;
    (*version)->number = number;
    LW_TRY(lw_read_version_file(station, deployment, number, &file, error));
    LW_TRY(lw_model_parse_file("the stored version", &file, &(*version)->model, error));
    const char *warning = lw_model_get_warning((*version)->model);
    if (warning)
        lw_log_note(station->context, "'%s' version %lld: %s", deployment->name, (long long)number,
                    warning);
    return LW_OK;
}

/* Gives `version` limits that are valid for its model, so that no request fails for them. */
static void resolve_version_limits(const lw_station *station, const lw_deployment *deployment,
                                   lw_model_version *version) {
    version->prediction_config = station->prediction_config;
    lw_decision_config *config = &version->prediction_config.decision;
    lw_error reason;
    if (lw_validate_decision_limits(version->model, config, &reason) == LW_OK)
        return;
    const char *fallback = "its saved threshold";
    config->max_escape = NAN;
    if (version->model->inference.schema.kind == LW_INPUT_SERIES) {
        bool is_upper = lw_resolve_decision_limits(version->model, config).side > 0;
        config->limit_side = is_upper ? LW_LIMIT_SIDE_UPPER : LW_LIMIT_SIDE_LOWER;
        fallback = is_upper ? "an upper limit" : "a lower limit";
    }
    lw_log_note(station->context, "'%s' version %lld uses %s: %s", deployment->name,
                (long long)version->number, fallback, reason.message);
}

lw_status lw_promote_version(lw_station *station, lw_deployment *deployment, int64_t number,
                             lw_error *error) {
    LW_AUTO(lw_release_version) lw_model_version *version = NULL;
    LW_TRY(load_version(station, deployment, number, &version, error));
    resolve_version_limits(station, deployment, version);
    lw_mutex_lock(&deployment->order_mutex);
    lw_model_version *previous = deployment->active_version;
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    if (number != previous->number)
        lw_store_activate_version(station->writer, deployment->name, number,
                                  number > previous->number ? LW_VERSION_PROMOTED
                                                            : LW_VERSION_ROLLED_BACK);
    lw_status status = lw_store_end_transaction(station->writer, error);
    lw_mutex_lock(&station->mutex);
    if (status == LW_OK) {
        deployment->active_version = version;
        version = previous;
    }
    lw_mutex_unlock(&station->mutex);
    lw_mutex_unlock(&deployment->order_mutex);
    return status;
}

/* Stores the model `file` unless it is stored already, and writes the version to start with. */
static lw_status select_initial_version(lw_station *station, const char *recipe,
                                        const lw_buffer *file, int64_t *number, lw_error *error) {
    lw_store *store = station->writer;
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    int64_t file_version = lw_store_find_model(store, recipe, file);
    if (!file_version)
        file_version = lw_store_insert_model(store, recipe, file, "file", NULL);
    if (file_version != lw_store_get_last_loaded_version(store, recipe))
        lw_store_activate_version(store, recipe, file_version, LW_VERSION_LOADED);
    *number = lw_store_get_active_version(store, recipe);
    LW_TRY(lw_store_end_transaction(store, error));
    if (*number != file_version)
        lw_log_note(station->context,
                    "'%s' resumes with version %lld from the store; its file is version %lld",
                    recipe, (long long)*number, (long long)file_version);
    return LW_OK;
}

static lw_status deploy_model(lw_station *station, const char *path, lw_error *error) {
    lw_deployment *deployment = &station->deployments[station->deployment_count];
    char *recipe = deployment->name;
    const char *file_name = lw_get_base_name(path);
    lw_format_string(recipe, sizeof deployment->name, "%.*s", (int)lw_get_stem_length(file_name),
                     file_name);
    if (!lw_is_utf8(recipe, strlen(recipe)))
        return lw_fail(error, LW_BAD_CALL, "the name of the model file %s is not UTF-8; rename it",
                       path);
    if (lw_find_deployment(station, recipe))
        return lw_fail(error, LW_BAD_CALL, "two models are named '%s'; rename one of the files",
                       recipe);
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    LW_AUTO(lw_model_release) lw_model *model = NULL;
    int64_t number;
    LW_TRY(lw_file_read(path, &file, error));
    LW_TRY(lw_model_parse_file(path, &file, &model, error)); /* never store a corrupt file */
    LW_TRY(select_initial_version(station, recipe, &file, &number, error));
    lw_mutex_init(&deployment->order_mutex);
    station->deployment_count++;
    return load_version(station, deployment, number, &deployment->active_version, error);
}

/* Every forecast must accept the limits, and so must one classifier if there is any. */
static lw_status validate_limits(const lw_station *station, lw_error *error) {
    lw_status classifier_status = LW_OK;
    bool has_valid_classifier = false;
    for (size_t i = 0; i < station->deployment_count; i++) {
        const lw_model *model = station->deployments[i].active_version->model;
        const lw_schema *schema = &model->inference.schema;
        lw_error reason;
        lw_status status =
            lw_validate_decision_limits(model, &station->prediction_config.decision, &reason);
        has_valid_classifier |= status == LW_OK && schema->has_classes && !schema->is_case_base;
        if (status == LW_OK)
            continue;
        lw_error_set_message(error, "cannot serve '%s': %s", station->deployments[i].name,
                             reason.message);
        if (schema->kind == LW_INPUT_SERIES)
            return status;
        classifier_status = status;
    }
    return has_valid_classifier ? LW_OK : classifier_status;
}

lw_status lw_deploy_models(lw_station *station, const char *const *paths, size_t path_count,
                           lw_error *error) {
    station->deployments = lw_alloc_zeroed(path_count, sizeof *station->deployments);
    if (!station->deployments)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < path_count; i++)
        LW_TRY(deploy_model(station, paths[i], error));
    LW_TRY(validate_limits(station, error));
    for (size_t i = 0; i < path_count; i++)
        resolve_version_limits(station, &station->deployments[i],
                               station->deployments[i].active_version);
    return LW_OK;
}

lw_status lw_adopt_collected_records(lw_station *station, lw_error *error) {
    if (station->deployment_count != 1)
        return LW_OK;
    const char *recipe = station->deployments->name;
    /* With --recipe-field, an unreadable message may have been meant for any recipe. */
    bool includes_unreadable = !station->config.recipe_field;
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    size_t record_count = lw_store_adopt_records(station->writer, recipe, includes_unreadable);
    LW_TRY(lw_store_end_transaction(station->writer, error));
    if (record_count)
        lw_log_note(station->context, "assigned %zu record%s with no recipe to '%s'", record_count,
                    lw_get_plural_suffix(record_count), recipe);
    return LW_OK;
}

void lw_free_deployments(lw_station *station) {
    for (size_t i = 0; i < station->deployment_count; i++) {
        lw_release_version(&station->deployments[i].active_version);
        lw_mutex_destroy(&station->deployments[i].order_mutex);
    }
    free(station->deployments);
}
