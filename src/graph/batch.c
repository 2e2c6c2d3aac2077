#include "graph/batch.h"

#include "base/parallel.h"
#include "platform/clock.h"

#include <stdlib.h>
#include <string.h>

lw_status lw_executor_pool_init(lw_executor_pool *pool, size_t worker_count, const lw_graph *graph,
                                size_t max_batch_size, bool is_training, lw_error *error) {
    pool->executors = lw_alloc_zeroed(worker_count, sizeof *pool->executors);
    if (!pool->executors)
        return lw_fail_out_of_memory(error);
    pool->executor_count = worker_count;
    for (size_t i = 0; i < worker_count; i++)
        LW_TRY(lw_executor_init(&pool->executors[i], graph, max_batch_size, is_training, error));
    return LW_OK;
}

void lw_executor_pool_free(lw_executor_pool *pool) {
    for (size_t i = 0; i < pool->executor_count; i++)
        lw_executor_free(&pool->executors[i]);
    free(pool->executors);
    *pool = (lw_executor_pool){0};
}

typedef struct {
    lw_executor_pool pool;
    lw_curve_selection selection;
    size_t pass_size;  /* curves per forward pass */
    size_t first_pass; /* of the current parallel region */
    float *outputs;
} prediction_task;

static void run_pass(void *user_data, size_t pass_index, size_t worker_index) {
    const prediction_task *task = user_data;
    lw_executor *executor = &task->pool.executors[worker_index];
    size_t first = (task->first_pass + pass_index) * task->pass_size;
    size_t curve_count = lw_min(task->pass_size, task->selection.count - first);
    size_t output_size = lw_shape_get_size(lw_graph_get_output_shape(executor->graph));
    lw_curve curves[LW_MAX_PASS_SIZE];
    for (size_t i = 0; i < curve_count; i++)
        curves[i] = task->selection.curves[task->selection.indices[first + i]];
    lw_executor_run_forward(executor, curves, curve_count, 0);
    for (size_t i = 0; i < curve_count; i++)
        memcpy(task->outputs + (first + i) * output_size, lw_executor_get_output(executor, i),
               output_size * sizeof(float));
}

lw_status lw_graph_predict(const lw_graph *graph, lw_curve_selection selection,
                           const lw_context *context, const char *stage_name, float *outputs,
                           lw_error *error) {
    if (!selection.count)
        return LW_OK;
    size_t thread_count = lw_min(lw_get_thread_count(context), selection.count);
    size_t pass_size = lw_min(LW_MAX_PASS_SIZE, lw_divide_round_up(selection.count, thread_count));
    size_t pass_count = lw_divide_round_up(selection.count, pass_size);
    LW_AUTO(lw_executor_pool_free) lw_executor_pool pool = {0};
    LW_TRY(lw_executor_pool_init(&pool, thread_count, graph, pass_size, false, error));
    prediction_task task = {
        .pool = pool, .selection = selection, .pass_size = pass_size, .outputs = outputs};
    /* The passes per progress report double while they take under 0.1 s in total. The outputs do
     * not depend on this number. */
    for (size_t passes_per_report = thread_count; task.first_pass < pass_count;) {
        if (stage_name)
            LW_TRY(lw_report_progress(context, stage_name,
                                      (double)task.first_pass / (double)pass_count, "", error));
        double start_seconds = lw_get_monotonic_seconds();
        size_t task_count = lw_min(passes_per_report, pass_count - task.first_pass);
        lw_run_parallel(thread_count, task_count, run_pass, &task);
        task.first_pass += task_count;
        passes_per_report *= lw_get_monotonic_seconds() - start_seconds < 0.1 ? 2 : 1;
    }
    return LW_OK;
}
