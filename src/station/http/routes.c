#include "station/http/routes.h"

#include "base/embed.h"
#include "data/table.h"
#include "report/html_page.h"
#include "station/core/commit.h"
#include "station/core/health.h"
#include "station/core/ingestion.h"
#include "station/core/labels.h"
#include "station/core/retraining.h"
#include "station/core/verdicts.h"
#include "station/http/model_queries.h"
#include "station/http/prometheus.h"
#include "station/http/views.h"
#include "store/records.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

LW_EMBED(lw_station_html, LW_ROOT "web/station.html");
LW_EMBED(lw_controls_js, LW_ROOT "web/controls.js");
LW_EMBED(lw_records_js, LW_ROOT "web/records.js");
LW_EMBED(lw_station_js, LW_ROOT "web/station.js");
LW_EMBED(lw_openapi_json, LW_ROOT "web/openapi.json");

/* Returns a new reference, or NULL if the body is not JSON. */
static json_t *parse_json_body(const lw_request_context *request) {
    return json_loadb(lw_buffer_get_string(&request->body), request->body.length, 0, NULL);
}

/* Makes `*view` the response body and releases it. Returns `status`. */
static lw_status set_json_response(lw_request_context *request, lw_status status, json_t **view) {
    lw_json_dump(*view, JSON_COMPACT | JSON_REAL_PRECISION(15), &request->response_body);
    json_decref(*view);
    return status;
}

static lw_status get_dashboard(lw_request_context *request, lw_error *error) {
    (void)error;
    request->content_type = "text/html; charset=utf-8";
    const char *scripts[] = {lw_controls_js, lw_records_js, lw_station_js, NULL};
    lw_render_html_page(lw_station_html, scripts, NULL, &request->response_body);
    return LW_OK;
}

static lw_status get_openapi_document(lw_request_context *request, lw_error *error) {
    (void)error;
    lw_buffer_append_string(&request->response_body, lw_openapi_json);
    return LW_OK;
}

static lw_status get_liveness(lw_request_context *request, lw_error *error) {
    (void)error;
    request->content_type = "text/plain; charset=utf-8";
    lw_buffer_append_string(&request->response_body, "ok\n");
    return LW_OK;
}

/* This route requires no token, so its response does not describe the fault. */
static lw_status get_readiness(lw_request_context *request, lw_error *error) {
    bool is_ready = !lw_station_is_stopping(request->station);
    const lw_component *component;
    for (size_t i = 0; (component = lw_get_component(request->station, i)); i++)
        is_ready &= !lw_get_health_fault(request->station, component, NULL);
    return is_ready ? get_liveness(request, error)
                    : lw_fail(error, LW_IO_FAILED, "the station is not ready; see /status");
}

static lw_status get_metrics(lw_request_context *request, lw_error *error) {
    request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return lw_format_prometheus_metrics(request->station, &request->response_body, error);
}

static lw_status get_status(lw_request_context *request, lw_error *error) {
    json_t *view = NULL;
    return set_json_response(request, lw_build_status_view(request->station, &view, error), &view);
}

static lw_status list_newest_records(lw_request_context *request, lw_error *error) {
    json_t *view = NULL;
    return set_json_response(
        request, lw_build_newest_records_view(request->station, request->recipe, &view, error),
        &view);
}

static lw_status get_labelling_queue(lw_request_context *request, lw_error *error) {
    json_t *view = NULL;
    return set_json_response(
        request, lw_build_labelling_queue_view(request->station, request->recipe, &view, error),
        &view);
}

static lw_status get_record(lw_request_context *request, lw_error *error) {
    json_t *view = NULL;
    return set_json_response(
        request, lw_build_record_view(request->station, request->number, &view, error), &view);
}

static lw_status get_record_content(lw_request_context *request, lw_error *error) {
    request->content_type = "application/octet-stream";
    return lw_read_record_content(request->station, request->number, &request->response_body,
                                  error);
}

static lw_status export_records(lw_request_context *request, lw_error *error) {
    (void)error;
    request->content_type = "text/csv; charset=utf-8";
    request->streams_records = true;
    return LW_OK;
}

static lw_status ingest_body(lw_request_context *request, const char *source, lw_error *error) {
    LW_AUTO(lw_record_batch_free) lw_record_batch batch = {0};
    lw_message message = {.source = source,
                          .recipe = request->model_name,
                          .id = request->id,
                          .content = request->body};
    LW_TRY(lw_ingest_message(request->station, message, &batch, error));
    bool has_result = false;
    for (size_t i = 0; i < batch.record_count; i++)
        has_result |= batch.deployment ? batch.records[i].outcome != LW_OUTCOME_NOT_PREDICTED
                                       : batch.records[i].is_usable;
    LW_TRY(lw_commit_batches(request->station, &batch, 1, error));
    request->status_code = batch.has_unknown_recipe ? MHD_HTTP_NOT_FOUND
                           : has_result             ? MHD_HTTP_OK
                                                    : MHD_HTTP_UNPROCESSABLE_CONTENT;
    lw_format_predictions(batch.records, batch.record_count, &request->response_body);
    return LW_OK;
}

static lw_status predict_parts(lw_request_context *request, lw_error *error) {
    return ingest_body(request, "http", error);
}

static lw_status add_training_data(lw_request_context *request, lw_error *error) {
    return ingest_body(request, LW_TRAINING_DATA_SOURCE, error);
}

static lw_status label_record(lw_request_context *request, lw_error *error) {
    json_auto_t *document = parse_json_body(request);
    const json_t *value = json_object_get(document, "label");
    if (!json_is_string(value) && !json_is_number(value) && !json_is_null(value))
        return lw_fail(error, LW_BAD_DATA,
                       "the request body must be JSON such as {\"label\": \"OK\"}");
    lw_buffer_append_string(&request->response_body, "{}");
    return lw_label_record(request->station, request->number,
                           json_is_number(value)
                               ? lw_format_short_number(json_number_value(value)).text
                               : lw_json_get_string(document, "label"),
                           error);
}

static lw_status label_parts(lw_request_context *request, lw_error *error) {
    const lw_deployment *deployment = lw_find_deployment(request->station, request->model_name);
    json_t *result = NULL;
    lw_status status =
        lw_label_parts(request->station, deployment ? deployment->name : request->model_name,
                       &request->body, &result, error);
    return set_json_response(request, status, &result);
}

static lw_status require_deployment(const lw_request_context *request, lw_deployment **deployment,
                                    lw_error *error) {
    *deployment = lw_find_deployment(request->station, request->model_name);
    return *deployment
               ? LW_OK
               : lw_fail(error, LW_BAD_CALL, "there is no model named '%s'", request->model_name);
}

static lw_status start_retraining(lw_request_context *request, lw_error *error) {
    lw_deployment *deployment;
    LW_TRY(require_deployment(request, &deployment, error));
    lw_status status = lw_start_retraining(request->station, deployment, error);
    request->status_code = status == LW_OK ? MHD_HTTP_ACCEPTED : MHD_HTTP_CONFLICT;
    lw_buffer_append_string(&request->response_body, "{}");
    return status;
}

static lw_status get_version_file(lw_request_context *request, lw_error *error) {
    lw_deployment *deployment;
    LW_TRY(require_deployment(request, &deployment, error));
    request->content_type = "application/octet-stream";
    return lw_read_version_file(request->station, deployment, request->number,
                                &request->response_body, error);
}

static lw_status promote_version(lw_request_context *request, lw_error *error) {
    lw_deployment *deployment;
    LW_TRY(require_deployment(request, &deployment, error));
    lw_buffer_append_string(&request->response_body, "{}");
    return lw_promote_version(request->station, deployment, request->number, error);
}

static lw_status run_model_query(lw_request_context *request, lw_model_query run_query,
                                 lw_error *error) {
    lw_deployment *deployment;
    LW_TRY(require_deployment(request, &deployment, error));
    json_auto_t *form = parse_json_body(request);
    if (!json_is_object(form))
        return lw_fail(error, LW_BAD_DATA, "the request body must be a JSON object");
    LW_AUTO(lw_release_version)
    lw_model_version *version = lw_acquire_version(request->station, deployment);
    json_auto_t *document = NULL;
    lw_status status = run_query(request->station, version, form, &document, error);
    if (status != LW_OK) /* LW_BAD_CALL would become the status code 404 */
        return status == LW_BAD_CALL ? LW_BAD_DATA : status;
    lw_json_dump(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15), &request->response_body);
    lw_buffer_append_string(&request->response_body, "\n");
    return document ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status retrieve_cases(lw_request_context *request, lw_error *error) {
    return run_model_query(request, lw_run_case_query, error);
}

static lw_status match_assemblies(lw_request_context *request, lw_error *error) {
    return run_model_query(request, lw_run_assembly_query, error);
}

/* In a path, * matches a name and # matches a number. */
static const struct {
    const char *method;
    const char *path;
    lw_status (*handle_request)(lw_request_context *request, lw_error *error);
} routes[] = {{"POST", "/models/*/predict", predict_parts},
              {"POST", "/predict", predict_parts},
              {"POST", "/models/*/learn", add_training_data},
              {"POST", "/models/*/labels", label_parts},
              {"POST", "/models/*/retrain", start_retraining},
              {"GET", "/models/*/versions/#", get_version_file},
              {"POST", "/models/*/versions/#/promote", promote_version},
              {"POST", "/models/*/retrieve", retrieve_cases},
              {"POST", "/models/*/match", match_assemblies},
              {"GET", "/records", list_newest_records},
              {"GET", "/records.csv", export_records},
              {"GET", "/records/#", get_record},
              {"GET", "/records/#/content", get_record_content},
              {"POST", "/records/#/label", label_record},
              {"GET", "/queue", get_labelling_queue},
              {"GET", "/status", get_status},
              {"GET", "/metrics", get_metrics},
              {"GET", "/health", get_liveness},
              {"GET", "/ready", get_readiness},
              {"GET", "/openapi.json", get_openapi_document},
              {"GET", "/", get_dashboard}};

static bool match_route(const char *pattern, lw_request_context *request) {
    const char *position = request->path;
    *request->model_name = '\0';
    request->model_name_length = 0;
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*'   ? strcspn(position, "/")
                        : *pattern == '#' ? lw_min(strspn(position, "0123456789"), 18)
                                          : *pattern == *position;
        if (!length)
            return false;
        if (*pattern == '*')
            request->model_name_length = lw_format_string(
                request->model_name, sizeof request->model_name, "%.*s", (int)length, position);
        if (*pattern == '#')
            request->number = strtoll(position, NULL, 10);
        position += length;
    }
    return !*position;
}

/* `name` may be NULL. `length` is its length as it was sent, including any NUL bytes in it. */
static lw_status validate_name(const char *parameter, const char *name, size_t length,
                               lw_error *error) {
    if (!name || (length < LW_NAME_SIZE && strlen(name) == length && lw_is_utf8(name, length)))
        return LW_OK;
    return lw_fail(error, LW_BAD_CALL, "%s must be UTF-8 text of at most %d bytes; got %zu bytes",
                   parameter, LW_NAME_SIZE - 1, length);
}

void lw_dispatch_request(lw_request_context *request) {
    size_t i = 0;
    while (i < LW_COUNT(routes) && !match_route(routes[i].path, request))
        i++;
    if (i == LW_COUNT(routes)) {
        lw_set_error_response(request, MHD_HTTP_NOT_FOUND,
                              "no route matches the request path; see /openapi.json");
        return;
    }
    lw_error error;
    if (strcmp(strcmp(request->method, "HEAD") ? request->method : "GET", routes[i].method) != 0) {
        lw_error_set_message(&error, "this route requires the method %s; got %s", routes[i].method,
                             request->method);
        lw_set_error_response(request, MHD_HTTP_METHOD_NOT_ALLOWED, error.message);
        request->allowed_methods =
            strcmp(routes[i].method, "GET") == 0 ? "GET, HEAD" : routes[i].method;
        return;
    }
    if (validate_name("the parameter 'id'", request->id, request->id_length, &error) != LW_OK ||
        validate_name("the parameter 'recipe'", request->recipe, request->recipe_length, &error) !=
            LW_OK ||
        validate_name("the model's name", request->model_name, request->model_name_length,
                      &error) != LW_OK) {
        lw_set_error_response(request, MHD_HTTP_BAD_REQUEST, error.message);
        return;
    }
    request->status_code = MHD_HTTP_OK;
    request->content_type = LW_JSON_CONTENT_TYPE;
    lw_status status = routes[i].handle_request(request, &error);
    status = status == LW_OK ? lw_buffer_check_allocation(&request->response_body, &error) : status;
    unsigned failure_code = status == LW_BAD_DATA   ? MHD_HTTP_UNPROCESSABLE_CONTENT
                            : status == LW_BAD_CALL ? MHD_HTTP_NOT_FOUND
                                                    : MHD_HTTP_SERVICE_UNAVAILABLE;
    if (status != LW_OK)
        lw_set_error_response(request,
                              request->status_code == MHD_HTTP_CONFLICT ? request->status_code
                                                                        : failure_code,
                              error.message);
}
