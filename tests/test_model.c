/* The model's metadata, decision limits and diagnostics. */
#include "support.h"

#include "base/file.h"
#include "model/decision_config.h"
#include "model/note.h"

/* Returns the member `record` of the model file `bytes`, for the caller to release. */
static json_t *parse_record(const char *bytes) {
    uint64_t header_length;
    memcpy(&header_length, bytes, sizeof header_length);
    json_auto_t *header = json_loadb(bytes + sizeof header_length, header_length, 0, NULL);
    json_auto_t *model =
        json_loads(lw_json_get_string(json_object_get(header, "__metadata__"), "model"), 0, NULL);
    return json_incref(json_object_get(model, "record"));
}

TEST(saving_preserves_the_record_of_version_1_models) {
    static const char *const names[] = {"classify",  "classify-lstm", "forecast", "match",
                                        "match-gru", "measure",       "retrieve"};
    for (size_t index = 0; index < LW_COUNT(names); index++) {
        LW_AUTO(lw_buffer_free) lw_buffer file = {0};
        LW_AUTO(lw_model_release) lw_model *model = NULL;
        LW_OWNED void *saved_bytes = NULL;
        size_t saved_length;
        LW_AUTO(lw_buffer_free) lw_buffer path = {0};
        lw_buffer_append_format(&path, "%s/1/%s.lw", LW_COMPATIBILITY_DIRECTORY, names[index]);
        assert_ok(lw_file_read(path.bytes, &file, NULL));
        assert_ok(lw_model_from_bytes(file.bytes, file.length, &model, NULL));
        assert_ok(lw_model_to_bytes(model, &saved_bytes, &saved_length, NULL));
        json_auto_t *expected = parse_record(file.bytes);
        json_auto_t *actual = parse_record(saved_bytes);
        if (!json_is_object(expected) || !json_equal(expected, actual))
            fail_msg("saving changed the record of %s.lw", names[index]);
    }
}

TEST(specified_limits_override_saved_limits) {
    LW_AUTO(lw_model_release) lw_model *model = lw_alloc_zeroed(1, sizeof *model);
    assert_ok(lw_training_metadata_init(&model->metadata, NULL));
    assert_false(lw_has_alarm_limits(lw_resolve_decision_limits(model, NULL)));
    assert_near(lw_get_max_escape(model, NULL), 0.01, 0);
    assert_ok(lw_options_set_saved_value(model->metadata.options, "limit", "-2", NULL));
    assert_ok(lw_options_set_saved_value(model->metadata.options, "rate-limit", "3", NULL));
    lw_decision_config config = lw_resolve_decision_config(NULL);
    config.limit = 5;
    lw_decision_limits limits = lw_resolve_decision_limits(model, &config);
    assert_near(limits.level, 5, 0);
    assert_near(limits.max_step_change, 3, 0);
    assert_near(limits.side, -1, 0); /* inferred from the saved limit */
    config.limit_side = LW_LIMIT_SIDE_UPPER;
    assert_near(lw_resolve_decision_limits(model, &config).side, 1, 0);
}

TEST(note_lists_only_the_most_severe_findings) {
    lw_input input = {.name = "torque"};
    const lw_schema schema = {.inputs = &input, .input_count = 1};
    lw_diagnostics diagnostics = {0};
    lw_note note;
    assert_string_equal(lw_format_note(&schema, &diagnostics, &note), "");
    lw_diagnostics_add_message(&diagnostics, LW_VALID, "replaced");
    lw_diagnostics_add(&diagnostics, LW_SUSPECT, LW_FINDING(LW_DIAGNOSTIC_OVER_RANGE_CELL, 0, 0));
    lw_diagnostics_add_message(&diagnostics, LW_VALID, "dropped");
    lw_diagnostics_add_message(&diagnostics, LW_SUSPECT, "appended");
    assert_string_equal(lw_format_note(&schema, &diagnostics, &note),
                        "'torque' is over range; appended");
}

TEST(every_diagnostic_code_has_a_note) {
    lw_acceptance_limit limits[LW_STATISTIC_COUNT] = {0};
    lw_input input = {.name = "torque", .limits = limits};
    const lw_schema schema = {.inputs = &input, .input_count = 1};
    for (int code = 0; code < LW_DIAGNOSTIC_CODE_COUNT; code++) {
        lw_diagnostics diagnostics = {0};
        lw_note note;
        lw_diagnostics_add(
            &diagnostics, LW_SUSPECT,
            (lw_diagnostic){.code = (lw_diagnostic_code)code, .values = {1}, .text = "text"});
        if (!*lw_format_note(&schema, &diagnostics, &note))
            fail_msg("diagnostic code %d has an empty note", code);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_preserves_the_record_of_version_1_models),
        cmocka_unit_test(specified_limits_override_saved_limits),
        cmocka_unit_test(note_lists_only_the_most_severe_findings),
        cmocka_unit_test(every_diagnostic_code_has_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
