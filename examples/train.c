/* Trains a classifier on in-memory arrays, and saves it. Usage: train MODEL */
#include <linewise.h>

#include <math.h>
#include <stdio.h>

enum { CURVE_COUNT = 60, STEP_COUNT = 50, ROW_COUNT = CURVE_COUNT * STEP_COUNT };

int main(int argc, char **argv) {
    /* Synthetic curves, one row per sample. Every second curve reaches only half the torque. */
    static double run[ROW_COUNT];
    static double torque[ROW_COUNT];
    static double state[ROW_COUNT];
    static const char *const states[] = {"OK", "loose"};
    for (int row = 0; row < ROW_COUNT; row++) {
        int curve = row / STEP_COUNT;
        run[row] = curve;
        state[row] = curve % 2;
        torque[row] = (curve % 2 ? 0.02 : 0.04) * (row % STEP_COUNT) + 0.05 * sin(row * 1.7);
    }
    const lw_array columns[] = {
        {.name = "run", .numbers = run},
        {.name = "torque", .numbers = torque},
        {.name = "state", .numbers = state, .texts = states, .text_count = 2}};

    lw_error error = {"usage: train MODEL"};
    lw_options *options = NULL;
    lw_model *model = NULL;
    lw_report *report = NULL;
    bool succeeded =
        argc == 2 && lw_options_new(&options, &error) == LW_OK &&
        lw_options_attach_table(options, "my curves", columns, 3, ROW_COUNT, &error) == LW_OK &&
        lw_options_set(options, "id", "run", &error) == LW_OK &&
        lw_options_set(options, "target", "state", &error) == LW_OK &&
        lw_train("classify", "my curves", options, &model, &error) == LW_OK &&
        lw_model_save(model, argv[1], &error) == LW_OK &&
        lw_model_describe(model, &report, &error) == LW_OK;
    if (succeeded)
        fputs(lw_report_text(report), stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    lw_report_free(report);
    lw_model_free(model);
    lw_options_free(options);
    return !succeeded;
}
