#include "station/http/model_queries.h"

#include "assembly/selective_assembly.h"
#include "data/table.h"
#include "prediction/case_query.h"
#include "training/train_config.h"

#include <math.h>
#include <string.h>

lw_status lw_run_case_query(const lw_station *station, const lw_model_version *version,
                            json_t *form, json_t **document, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set term_set = {0};
    LW_OWNED const char **terms = lw_alloc_zeroed(json_object_size(form) + 1, sizeof *terms);
    if (!terms)
        return lw_fail_out_of_memory(error);
    const char *name;
    json_t *value;
    json_object_foreach (form, name, value) {
        LW_AUTO(lw_buffer_free) lw_buffer term = {0};
        lw_buffer_append_format(&term, "%s=%s", name,
                                json_is_number(value)
                                    ? lw_format_short_number(json_number_value(value)).text
                                    : lw_json_get_string(form, name));
        if (term.failed || lw_string_set_add(&term_set, term.bytes) == LW_NONE)
            return lw_fail_out_of_memory(error);
    }
    for (size_t i = 0; i < term_set.count; i++)
        terms[i] = lw_string_set_get(&term_set, i);
    lw_case_query_config config = {.max_case_count = LW_DEFAULT_CASE_COUNT,
                                   .expert_fraction = NAN,
                                   .read_config = *lw_station_get_read_config(station)};
    return lw_query_case_base(version->model, terms, &config,
                              lw_station_get_request_context(station), document, error);
}

static lw_attachment attach_form_member(const json_t *form, const char *name) {
    const char *text = lw_json_get_string(form, name);
    return (lw_attachment){.name = name, .bytes = text, .length = strlen(text)};
}

lw_status lw_run_assembly_query(const lw_station *station, const lw_model_version *version,
                                json_t *form, json_t **document, lw_error *error) {
    const lw_attachment attachments[] = {attach_form_member(form, "assemblies"),
                                         attach_form_member(form, "stock")};
    lw_assembly_config config = {.stock_path = "stock",
                                 .tolerance = lw_get_tolerance(version->model, NULL),
                                 .read_config = *lw_station_get_read_config(station),
                                 .prediction = version->prediction_config};
    config.read_config.attachments = attachments;
    config.read_config.attachment_count = LW_COUNT(attachments);
    const json_t *tolerance = json_object_get(form, "tolerance");
    if (json_is_number(tolerance))
        LW_TRY(lw_parse_option_value(lw_option_group_find_spec(&lw_evaluation_options, "tolerance"),
                                     lw_format_short_number(json_number_value(tolerance)).text,
                                     &config.tolerance, error));
    LW_AUTO(lw_assembly_result_free) lw_assembly_result result = {0};
    LW_TRY(lw_assign_parts(version->model, "assemblies", &config,
                           lw_station_get_request_context(station), &result, error));
    *document = lw_move_pointer(&result.document);
    return LW_OK;
}
