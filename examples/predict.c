/* Classifies the curves of two spindles with one shared model, each on its own thread.
 * Usage: predict MODEL, where MODEL is the file that train.c saves. */
#include <linewise.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum { STEP_COUNT = 50, SPINDLE_COUNT = 2 };

typedef struct {
    const lw_model *model;
    double slope;
    lw_status status;
    lw_error result; /* the predicted class and verdict, or the error message */
} spindle_task;

static void *predict_curve(void *argument) {
    spindle_task *task = argument;
    lw_workspace *workspace = NULL;
    lw_answer prediction;
    double torque[STEP_COUNT];
    for (int step = 0; step < STEP_COUNT; step++)
        torque[step] = task->slope * step + 0.05 * sin(step * 1.7);
    task->status = lw_workspace_new(task->model, &workspace, &task->result);
    if (task->status == LW_OK)
        task->status = lw_predict(workspace, torque, STEP_COUNT, &prediction, &task->result);
    if (task->status == LW_OK)
        snprintf(task->result.message, sizeof task->result.message, "%s (%s)", prediction.label,
                 prediction.verdict);
    lw_workspace_free(workspace);
    return NULL;
}

int main(int argc, char **argv) {
    lw_error error = {"usage: predict MODEL"};
    lw_model *model = NULL;
    if (argc != 2 || lw_model_load(argv[1], &model, &error) != LW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    spindle_task tasks[SPINDLE_COUNT] = {{.model = model, .slope = 0.04},
                                         {.model = model, .slope = 0.02}};
    pthread_t threads[SPINDLE_COUNT];
    int started_count = 0;
    while (started_count < SPINDLE_COUNT &&
           pthread_create(&threads[started_count], NULL, predict_curve, &tasks[started_count]) == 0)
        started_count++;
    bool failed = started_count < SPINDLE_COUNT;
    for (int i = 0; i < started_count; i++) {
        pthread_join(threads[i], NULL);
        printf("spindle %d: %s\n", i + 1, tasks[i].result.message);
        failed |= tasks[i].status != LW_OK;
    }
    lw_model_free(model);
    return failed;
}
