#include "backends/loss.h"

lw_status lw_loss_init_cross_entropy(lw_loss *loss, const size_t *labels,
                                     lw_indices training_indices, size_t class_count,
                                     lw_class_weighting weighting, lw_error *error) {
    static const float exponents[] = {[LW_CLASS_WEIGHTING_ROOT] = -0.5F,
                                      [LW_CLASS_WEIGHTING_BALANCED] = -1,
                                      [LW_CLASS_WEIGHTING_NONE] = 0};
    float *weights = lw_alloc_zeroed(class_count, sizeof *weights);
    *loss = (lw_loss){.output_count = class_count, .labels = labels, .class_weights = weights};
    if (!weights)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < training_indices.count; i++)
        weights[labels[training_indices.indices[i]]]++;
    float total_weight = 0;
    for (size_t label = 0; label < class_count; label++) {
        float example_count = weights[label];
        weights[label] = powf(fmaxf(example_count, 1), exponents[weighting]);
        total_weight += example_count * weights[label];
    }
    for (size_t label = 0; label < class_count; label++)
        weights[label] *= (float)training_indices.count / total_weight;
    return LW_OK;
}

lw_status lw_loss_init_squared_error(lw_loss *loss, const float *targets,
                                     lw_indices training_indices, size_t output_count,
                                     size_t example_count, lw_error *error) {
    size_t value_count = training_indices.count * output_count;
    float *means = lw_alloc_zeroed(output_count, sizeof *means);
    *loss = (lw_loss){.output_count = output_count,
                      .targets = lw_alloc_zeroed(example_count, output_count * sizeof(float)),
                      .target_means = means};
    if (!loss->targets || !means)
        return lw_fail_out_of_memory(error);
    for (size_t output = 0; output < output_count; output++) {
        double sum = 0;
        for (size_t i = output; i < value_count; i += output_count)
            sum += (double)targets[i];
        means[output] = (float)(sum / (double)training_indices.count);
    }
    double square_sum = 0;
    for (size_t i = 0; i < value_count; i++)
        square_sum += pow(targets[i] - means[i % output_count], 2);
    loss->target_deviation = (float)fmax(sqrt(square_sum / (double)value_count), 1e-9);
    for (size_t i = 0; i < value_count; i++) {
        size_t example_index = training_indices.indices[i / output_count];
        loss->targets[example_index * output_count + i % output_count] =
            (targets[i] - means[i % output_count]) / loss->target_deviation;
    }
    return LW_OK;
}

void lw_loss_free(lw_loss *loss) {
    lw_free_pointer(&loss->class_weights);
    lw_free_pointer(&loss->targets);
    lw_free_pointer(&loss->target_means);
}

/* A class weight helps to fit a rare class, but also multiplies its predicted odds. Subtracting the
 * weight's logarithm from the bias removes that factor. */
void lw_loss_convert_head(const lw_loss *loss, lw_node *head, bool to_prediction) {
    float *weights = head->tensors[LW_DENSE_WEIGHTS].data;
    float *bias = head->tensors[LW_DENSE_BIAS].data;
    float scale = loss->targets ? loss->target_deviation : 1;
    for (size_t i = 0; i < lw_tensor_count_elements(&head->tensors[LW_DENSE_WEIGHTS]); i++)
        weights[i] *= to_prediction ? scale : 1 / scale;
    for (size_t i = 0; i < loss->output_count; i++) {
        float offset = loss->targets ? loss->target_means[i] : -logf(loss->class_weights[i]);
        bias[i] = to_prediction ? bias[i] * scale + offset : (bias[i] - offset) / scale;
    }
}

static float compute_squared_error(const lw_loss *loss, size_t example_index, const float *outputs,
                                   float gradient_scale, float *gradient) {
    float sum = 0;
    for (size_t i = 0; i < loss->output_count; i++) {
        float residual = outputs[i] - loss->targets[example_index * loss->output_count + i];
        sum += residual * residual;
        gradient[i] = 2 * residual * gradient_scale / (float)loss->output_count;
    }
    return sum / (float)loss->output_count;
}

static float compute_cross_entropy(const lw_loss *loss, size_t example_index, const float *logits,
                                   float gradient_scale, float *gradient) {
    size_t label = loss->labels[example_index];
    float weight = loss->class_weights[label];
    lw_get_kernels(0)->softmax_forward(loss->output_count, logits, gradient);
    float cross_entropy = -weight * logf(gradient[label] + 1e-30F);
    gradient[label] -= 1;
    for (size_t i = 0; i < loss->output_count; i++)
        gradient[i] *= weight * gradient_scale;
    return cross_entropy;
}

float lw_loss_evaluate_example(const lw_loss *loss, size_t example_index, const float *outputs,
                               float gradient_scale, float *gradient) {
    return loss->targets
               ? compute_squared_error(loss, example_index, outputs, gradient_scale, gradient)
               : compute_cross_entropy(loss, example_index, outputs, gradient_scale, gradient);
}

lw_status lw_loss_compute_mean(const lw_loss *loss, const lw_graph *graph, const lw_curve *curves,
                               lw_indices examples, const lw_context *context, double *mean_loss,
                               lw_error *error) {
    size_t output_count = loss->output_count;
    LW_OWNED float *outputs = lw_alloc_zeroed(examples.count + 1, output_count * sizeof *outputs);
    if (!outputs)
        return lw_fail_out_of_memory(error);
    float *unused_gradient = outputs + examples.count * output_count;
    lw_curve_selection selection = {
        .curves = curves, .indices = examples.indices, .count = examples.count};
    LW_TRY(lw_graph_predict(graph, selection, context, NULL, outputs, error));
    double sum = 0;
    for (size_t i = 0; i < examples.count; i++)
        sum += (double)lw_loss_evaluate_example(loss, examples.indices[i],
                                                outputs + i * output_count, 0, unused_gradient);
    *mean_loss = sum / (double)examples.count;
    return LW_OK;
}
