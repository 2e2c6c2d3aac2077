/* Tests the guarantees of the public API. */
#include "allocations.h"
#include "support.h"

#include "base/parallel.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEP_COUNT = 10 };

static char data_path[] = "/tmp/linewise-data-XXXXXX";
static char model_path[] = "/tmp/linewise-model-XXXXXX";
static lw_options *options;

static double compute_sample(size_t curve, size_t step) {
    return (curve % 2 ? 1.0 : -1.0) * (double)step + sin((double)(curve * STEP_COUNT + step));
}

static int set_up_fixture(__attribute__((unused)) void **state) {
    close(mkstemp(model_path));
    FILE *file = fdopen(mkstemp(data_path), "w");
    fputs("id,slope,x\n", file);
    for (size_t i = 0; i < (size_t)12 * STEP_COUNT; i++)
        fprintf(file, "c%zu,%s,%g\n", i / STEP_COUNT, i / STEP_COUNT % 2 ? "up" : "down",
                compute_sample(i / STEP_COUNT, i % STEP_COUNT));
    const char *const option_pairs[] = {"id",      "id", "target",     "slope",
                                        "threads", "1",  "validation", "0.34"};
    assert_ok(lw_options_new(&options, NULL));
    for (size_t i = 0; i < LW_COUNT(option_pairs); i += 2)
        assert_ok(lw_options_set(options, option_pairs[i], option_pairs[i + 1], NULL));
    return fclose(file);
}

static int tear_down_fixture(__attribute__((unused)) void **state) {
    lw_options_free(options);
    return unlink(data_path) | unlink(model_path);
}

static lw_model *train_classifier(const char *method) {
    lw_model *model;
    lw_options *method_options = lw_options_copy(options);
    const char *const option_pairs[] = {"method", method, "units", "4", "epochs", "2"};
    for (size_t i = 0; i < LW_COUNT(option_pairs); i += 2)
        assert_ok(lw_options_set(method_options, option_pairs[i], option_pairs[i + 1], NULL));
    assert_ok(lw_options_remove_unused(method_options, "classify", NULL));
    assert_ok(lw_train("classify", data_path, method_options, &model, NULL));
    lw_options_free(method_options);
    return model;
}

static double predict_first_value(lw_workspace *workspace, size_t curve) {
    double samples[STEP_COUNT];
    for (size_t step = 0; step < STEP_COUNT; step++)
        samples[step] = compute_sample(curve, step);
    lw_answer prediction;
    return lw_predict(workspace, samples, STEP_COUNT, &prediction, NULL) == LW_OK
               ? prediction.values[0]
               : NAN;
}

TEST(predict_allocates_nothing_and_restores_the_float_mode) {
    for (size_t i = 0; lw_method_at("classify", i); i++) {
        lw_model *model = train_classifier(lw_method_at("classify", i));
        lw_workspace *workspace;
        assert_ok(lw_workspace_new(model, &workspace, NULL));
        long initial_count = allocation_count;
        assert_near(predict_first_value(workspace, 20), 0.5, 0.5);
        assert_int_equal(allocation_count, initial_count);
        volatile float tiny_value = 1e-38F;
        assert_true(tiny_value / 16 > 0);
        lw_workspace_free(workspace);
        lw_model_free(model);
    }
}

TEST(loaded_model_predicts_as_the_trained_one_on_concurrent_threads) {
    enum { THREAD_COUNT = 4 };
    lw_model *trained = train_classifier("lstm");
    lw_model *loaded;
    assert_ok(lw_model_save(trained, model_path, NULL));
    assert_ok(lw_model_load(model_path, &loaded, NULL));
    assert_string_equal(lw_model_input_at(loaded, 0), "x");
    assert_string_equal(lw_model_class_at(loaded, 1), "up");
    int mismatch_count = 0;
#pragma omp parallel num_threads(THREAD_COUNT) reduction(+ : mismatch_count)
    {
        lw_workspace *trained_workspace;
        lw_workspace *loaded_workspace;
        lw_workspace_new(trained, &trained_workspace, NULL);
        lw_workspace_new(loaded, &loaded_workspace, NULL);
        for (size_t curve = 0; curve < 200; curve++)
            mismatch_count += predict_first_value(trained_workspace, curve) !=
                              predict_first_value(loaded_workspace, curve);
        lw_workspace_free(trained_workspace);
        lw_workspace_free(loaded_workspace);
    }
    assert_int_equal(mismatch_count, 0);
    lw_model_free(trained);
    lw_model_free(loaded);
}

static bool cancel_after_limit(void *remaining_calls, const char *stage, double fraction,
                               const char *detail) {
    assert_true(*stage && detail && fraction >= 0 && fraction <= 1);
    return (*(int *)remaining_calls)-- > 0;
}

TEST(training_can_be_cancelled_at_every_progress_callback) {
    assert_ok(lw_options_set(options, "method", "auto", NULL));
    lw_status status = LW_CANCELLED;
    int call_limit = 0;
    for (; status == LW_CANCELLED; call_limit++) {
        int remaining_calls = call_limit;
        lw_model *model;
        lw_options_listen(options, cancel_after_limit, NULL, &remaining_calls);
        status = lw_train("classify", data_path, options, &model, NULL);
        assert_true((status == LW_OK) == (model != NULL));
        lw_model_free(model);
    }
    lw_options_listen(options, NULL, NULL, NULL);
    assert_ok(status);
    assert_true(call_limit > 5);
}

static void ignore_prediction(__attribute__((unused)) void *user_data,
                              __attribute__((unused)) size_t index,
                              __attribute__((unused)) const lw_answer *prediction) {
}

TEST(option_of_another_job_returns_bad_call) {
    lw_model *model = train_classifier("lda");
    lw_model *rejected_model;
    lw_options *forecast_options = lw_options_copy(options);
    lw_error error;
    assert_ok(lw_options_set(forecast_options, "limit", "3", NULL));
    assert_int_equal(lw_train("classify", data_path, forecast_options, &rejected_model, &error),
                     LW_BAD_CALL);
    assert_non_null(strstr(error.message, "--limit does not apply to the job classify"));
    assert_int_equal(
        lw_predict_many(model, NULL, 0, forecast_options, ignore_prediction, NULL, NULL),
        LW_BAD_CALL);
    lw_options_free(forecast_options);
    lw_model_free(model);
}

static void record_worker(void *workers, size_t index, size_t worker) {
    ((size_t *)workers)[index] = worker;
}

static bool runs_on_two_threads(void) {
    size_t workers[2] = {0};
    lw_run_parallel(2, 2, record_worker, workers);
    return workers[0] != workers[1];
}

TEST(parent_and_child_both_use_threads_after_a_fork) {
    enum { TIMEOUT_SECONDS = 30 };
    assert_true(runs_on_two_threads());
    pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        _exit(!runs_on_two_threads());
    }
    int wait_status;
    assert_int_equal(waitpid(child, &wait_status, 0), child);
    assert_int_equal(wait_status, 0);
    assert_true(runs_on_two_threads());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predict_allocates_nothing_and_restores_the_float_mode),
        cmocka_unit_test(loaded_model_predicts_as_the_trained_one_on_concurrent_threads),
        cmocka_unit_test(training_can_be_cancelled_at_every_progress_callback),
        cmocka_unit_test(option_of_another_job_returns_bad_call),
        cmocka_unit_test(parent_and_child_both_use_threads_after_a_fork),
    };
    return cmocka_run_group_tests(tests, set_up_fixture, tear_down_fixture);
}
