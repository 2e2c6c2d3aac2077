#include "training/prototypes.h"

#include "data/table_writer.h"

/* The first is over all classes and channels, and the others are for one of each. */
enum { MAX_VALUE_COUNT = 20000, MAX_POINT_COUNT = 96, MIN_POINT_COUNT = 4 };

lw_status lw_compute_prototypes(const lw_training_set *set, lw_class_prototypes *prototypes,
                                lw_error *error) {
    size_t class_count = set->output_count;
    size_t channel_count = set->examples->channel_count;
    size_t point_count =
        lw_min(lw_min(MAX_POINT_COUNT, set->schema->max_length),
               lw_max(MIN_POINT_COUNT, MAX_VALUE_COUNT / (class_count * channel_count)));
    size_t class_size = channel_count * point_count;
    LW_OWNED double *values = lw_alloc_zeroed(class_count, class_size * sizeof *values);
    LW_OWNED double *example_counts = lw_alloc_zeroed(class_count, sizeof *example_counts);
    if (!values || !example_counts)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < set->indices.count; row++) {
        const lw_curve *curve = lw_training_set_get_curve(set, row);
        size_t label = set->examples->labels ? lw_training_set_get_label(set, row) : 0;
        example_counts[label]++;
        for (size_t i = 0; i < class_size; i++)
            values[label * class_size + i] +=
                lw_get_sample(lw_curve_get_channel(curve, i / point_count), curve->step_count,
                              (2 * (i % point_count) + 1) * curve->step_count / (2 * point_count));
    }
    for (size_t i = 0; i < class_count * class_size; i++) {
        const lw_input *input = &set->schema->inputs[i % class_size / point_count];
        values[i] = lw_round_to_scale(values[i] / example_counts[i / class_size],
                                      input->max > input->min ? input->max - input->min : 1);
    }
    *prototypes =
        (lw_class_prototypes){.values = lw_move_pointer(&values), .point_count = point_count};
    return LW_OK;
}

double lw_interpolate_prototype(const lw_model *model, size_t label, size_t channel,
                                double position) {
    size_t point_count = model->metadata.prototypes.point_count;
    if (!point_count)
        return NAN;
    const double *points = model->metadata.prototypes.values +
                           (label * model->inference.schema.input_count + channel) * point_count;
    double index = fmax(0, fmin((double)point_count - 1, position * (double)point_count - 0.5));
    double previous = points[(size_t)floor(index)];
    return previous + (points[(size_t)ceil(index)] - previous) * (index - floor(index));
}
