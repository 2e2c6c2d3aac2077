/* Tests that a failed allocation, at any point of any job, returns an error or has no effect. */
#include "support.h"

#include "allocations.h"
#include "base/file.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

enum { ROW_COUNT = 120, STEP_COUNT = 10, DEFAULT_TRY_COUNT = 120 };

static const struct {
    const char *job;
    const char *options;
} scenarios[] = {
    {"classify", "id run target kind method auto trees 3"},
    {"classify", "id run target kind method lstm,dtw,lda units 3 epochs 1"},
    {"measure", "id run target size inputs x,y method conv-bigru,plateau units 2,2 epochs 1"},
    {"forecast", "target x inputs y horizon 2 window 4 trees 3 limit 5 limit-side upper"},
    {"match", "target x inputs y,kind,size trees 3 method ridge,trees,gp"},
    {"retrieve", "target kind inputs x,y"}};

static double numbers[5][ROW_COUNT];
static const lw_array table[] = {{.name = "run", .numbers = numbers[0]},
                                 {.name = "kind",
                                  .numbers = numbers[1],
                                  .texts = (const char *[]){"OK", "down"},
                                  .text_count = 2},
                                 {.name = "size", .numbers = numbers[2]},
                                 {.name = "x", .numbers = numbers[3]},
                                 {.name = "y", .numbers = numbers[4]}};
static char work_directory[] = "/tmp/linewise-XXXXXX";

static void *allocate_json(size_t size) {
    return register_allocation() ? malloc(size) : NULL;
}

static int set_up_fixture(__attribute__((unused)) void **state) {
    for (size_t row = 0; row < ROW_COUNT; row++) {
        size_t run = row / STEP_COUNT;
        numbers[0][row] = (double)run;
        numbers[1][row] = (double)(run % 2);
        numbers[2][row] = sin((double)run);
        numbers[3][row] = (run % 2 ? -1.0 : 1.0) * (double)(row % STEP_COUNT) + sin((double)row);
        numbers[4][row] = cos(1.7 * (double)row) + numbers[2][row];
    }
    json_set_alloc_funcs(allocate_json, free);
    return !mkdtemp(work_directory) || chdir(work_directory);
}

static int tear_down_fixture(__attribute__((unused)) void **state) {
    for (const char *const *name =
             (const char *[]){"m.lw", "m.c", "m.h", "m.onnx", "m.html", "t.csv", NULL};
         *name; name++)
        unlink(*name);
    return rmdir(work_directory);
}

static void free_options(lw_options **options) {
    lw_options_free(*options);
}
static void free_model(lw_model **model) {
    lw_model_free(*model);
}
static void free_rows(lw_predictions **rows) {
    lw_predictions_free(*rows);
}

static lw_status create_options(const char *option_text, lw_options **options) {
    char copy[128];
    char *tokenizer_state;
    snprintf(copy, sizeof copy, "%s threads 1 validation 0.34", option_text);
    LW_TRY(lw_options_new(options, NULL));
    for (char *name = strtok_r(copy, " ", &tokenizer_state); name;
         name = strtok_r(NULL, " ", &tokenizer_state))
        LW_TRY(lw_options_set(*options, name, strtok_r(NULL, " ", &tokenizer_state), NULL));
    return lw_options_attach_table(*options, "table", table, LW_COUNT(table), ROW_COUNT, NULL);
}

static lw_status append_report(lw_status status, lw_report **report, lw_buffer *output) {
    if (status == LW_OK)
        lw_buffer_append_string(output, lw_report_json(*report));
    lw_report_free(lw_move_pointer(report));
    return status;
}

static lw_status train_and_save(size_t scenario_index, lw_options *options, lw_buffer *output) {
    LW_AUTO(free_model) lw_model *model = NULL;
    LW_AUTO(free_rows) lw_predictions *rows = NULL;
    lw_report *report = NULL;
    LW_TRY(lw_read("table", options, &rows, NULL));
    LW_TRY(lw_predictions_save(rows, LW_CSV, "t.csv", NULL));
    LW_TRY(append_report(lw_inspect("t.csv", options, &report, NULL), &report, output));
    LW_TRY(lw_options_set(options, "report", "m.html", NULL));
    LW_TRY(lw_train(scenarios[scenario_index].job, "t.csv", options, &model, NULL));
    LW_TRY(lw_model_report(model, options, NULL));
    return lw_model_save(model, "m.lw", NULL);
}

static lw_status run_saved_model(size_t scenario_index, lw_options *options, lw_buffer *output) {
    LW_AUTO(free_model) lw_model *model = NULL;
    LW_AUTO(free_rows) lw_predictions *rows = NULL;
    lw_report *report = NULL;
    const char *text;
    unsigned capabilities = lw_job_get_capabilities(scenarios[scenario_index].job);
    LW_TRY(lw_model_load("m.lw", &model, NULL));
    LW_TRY(append_report(lw_model_describe(model, &report, NULL), &report, output));
    LW_TRY(append_report(lw_evaluate(model, "table", options, &report, NULL), &report, output));
    LW_TRY(lw_predict_data(model, "table", options, &rows, NULL));
    LW_TRY(lw_predictions_format(rows, LW_JSON_LINES, &text, NULL));
    lw_buffer_append_string(output, text);
    if (capabilities & LW_JOB_RETRIEVES_CASES)
        return append_report(
            lw_retrieve(model, (const char *[]){"x=1", NULL}, options, &report, NULL), &report,
            output);
    if (!(capabilities & LW_JOB_ASSIGNS_PARTS))
        return LW_OK;
    free_rows(&rows);
    rows = NULL;
    LW_TRY(lw_options_attach_file(options, "stock", "size\n1\n2\n", strlen("size\n1\n2\n"), NULL));
    LW_TRY(lw_options_set(options, "stock", "stock", NULL));
    LW_TRY(append_report(lw_match(model, "table", options, &report, &rows, NULL), &report, output));
    return append_report(lw_rank("table", options, &report, NULL), &report, output);
}

static lw_status export_saved_model(size_t scenario_index, lw_options *options, lw_buffer *output) {
    LW_AUTO(free_model) lw_model *model = NULL;
    LW_TRY(lw_model_load("m.lw", &model, NULL));
    LW_TRY(lw_model_export(model, scenario_index % 2 ? "m.c" : "m.onnx", options, NULL));
    return lw_file_read(scenario_index % 2 ? "m.c" : "m.onnx", output, NULL);
}

json_t *__real_json_loadb(const char *bytes, size_t length, size_t flags, json_error_t *error);

/* Jansson's lexer mishandles a failure to grow its token buffer, which no caller can detect. A
 * parse therefore counts as one allocation, whose failure has the documented result, NULL. */
json_t *__wrap_json_loadb(const char *bytes, size_t length, size_t flags, json_error_t *error) {
    long failing_index = failing_allocation_index;
    long parse_index = allocation_count;
    failing_allocation_index = -1;
    json_t *value =
        parse_index == failing_index ? NULL : __real_json_loadb(bytes, length, flags, error);
    failing_allocation_index = failing_index;
    allocation_count = parse_index + 1;
    return value;
}

json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error) {
    return __wrap_json_loadb(text, strlen(text), flags, error);
}

typedef lw_status (*test_operation)(size_t scenario_index, lw_options *options, lw_buffer *output);

static lw_status run_with_failure(test_operation operation, size_t scenario_index,
                                  long failure_index, lw_buffer *output) {
    LW_AUTO(free_options) lw_options *options = NULL;
    allocation_count = 0;
    failing_allocation_index = failure_index;
    lw_status status = create_options(scenarios[scenario_index].options, &options);
    status = status == LW_OK ? operation(scenario_index, options, output) : status;
    failing_allocation_index = -1;
    return output->failed ? LW_NO_MEMORY : status;
}

/* Repeats `operation`, failing one of its allocations at evenly spaced indices. The environment
 * variable TRIES sets the number of repetitions. */
static void inject_allocation_failures(test_operation operation, size_t scenario_index) {
    LW_AUTO(lw_buffer_free) lw_buffer expected = {0};
    assert_ok(run_with_failure(operation, scenario_index, -1, &expected));
    long total_count = allocation_count;
    const char *try_count_text = getenv("TRIES");
    long try_count = try_count_text ? strtol(try_count_text, NULL, 10) : DEFAULT_TRY_COUNT;
    long failure_count = 0;
    long run_count = 0;
    for (long failure_index = 0; failure_index < total_count;
         failure_index += total_count / try_count + 1, run_count++) {
        LW_AUTO(lw_buffer_free) lw_buffer actual = {0};
        if (run_with_failure(operation, scenario_index, failure_index, &actual) != LW_OK)
            failure_count++;
        else if (actual.length != expected.length ||
                 (actual.length && memcmp(actual.bytes, expected.bytes, actual.length) != 0))
            fail_msg("scenario %zu: failing allocation %ld changes the result", scenario_index,
                     failure_index);
    }
    assert_true(2 * failure_count > run_count);
}

static lw_status train_and_read_back(size_t scenario_index, lw_options *options,
                                     lw_buffer *output) {
    LW_TRY(train_and_save(scenario_index, options, output));
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    LW_TRY(lw_file_read("m.lw", &file, NULL));
    lw_buffer_append_bytes(output, file.bytes, file.length);
    return LW_OK;
}

TEST(failed_allocation_returns_an_error_or_changes_nothing) {
    for (size_t scenario_index = 0; scenario_index < LW_COUNT(scenarios); scenario_index++) {
        inject_allocation_failures(train_and_read_back, scenario_index);
        inject_allocation_failures(run_saved_model, scenario_index);
        if (scenario_index)
            inject_allocation_failures(export_saved_model, scenario_index);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_allocation_returns_an_error_or_changes_nothing)};
    return cmocka_run_group_tests(tests, set_up_fixture, tear_down_fixture);
}
