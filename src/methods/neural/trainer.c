#include "methods/neural/trainer.h"

#include "backends/backend.h"
#include "methods/linear/ridge.h"
#include "platform/libc.h"

enum { MIN_DEFAULT_EPOCHS = 10, MAX_DEFAULT_EPOCHS = 200, MAX_PAIRING_EXAMPLES = 32 };

typedef struct {
    const lw_fit_request *request;
    const lw_trainer_config *config;
    const lw_context *context;
    const lw_examples *examples;
    const char *stage_name;
    const lw_warm_start *warm_start; /* NULL for random initial weights */
    lw_graph *graph;
    lw_indices training_indices;
    lw_indices early_stopping_indices; /* may be empty */
    lw_fit_result baseline;            /* empty unless the network fits its residual */
    lw_loss loss;
    const lw_backend *backend;
    void *session;
    lw_random batch_random;
    size_t batch_size;
    size_t max_epochs;
    double peak_learning_rate;
    float *best_weights;
    double best_loss;
    size_t best_epoch;    /* from 1; 0 for the initial weights */
    json_t *loss_history; /* [training loss, early-stopping loss] for each epoch */
    char progress_detail[96];
} network_trainer;

static void destroy_session(network_trainer *trainer) {
    if (trainer->session)
        trainer->backend->destroy_session(lw_move_pointer(&trainer->session));
}

static void free_trainer(network_trainer *trainer) {
    destroy_session(trainer);
    lw_loss_free(&trainer->loss);
    lw_fit_result_free(&trainer->baseline);
    lw_indices_free(&trainer->training_indices);
    lw_indices_free(&trainer->early_stopping_indices);
    free(trainer->best_weights);
    json_decref(trainer->loss_history);
}

static lw_status split_early_stopping_set(network_trainer *trainer, lw_error *error) {
    const lw_fit_request *request = trainer->request;
    LW_AUTO(lw_folds_free) lw_folds folds = {0};
    lw_split_constraints constraints = {.groups = trainer->examples->groups,
                                        .strata = trainer->examples->labels,
                                        .stratum_count = request->training_set.output_count};
    LW_TRY(lw_assign_folds(&folds, request->training_set.indices, constraints,
                           request->early_stopping_fraction,
                           lw_create_random(trainer->context, LW_STREAM_EARLY_STOPPING), error));
    lw_folds_exclude_examples(&folds, request->was_trained_on);
    return lw_folds_split_examples(&folds, 0, &trainer->training_indices,
                                   &trainer->early_stopping_indices, error);
}

static bool should_fit_residual(const network_trainer *trainer, lw_trainer_defaults defaults) {
    if (trainer->config->baseline != LW_BASELINE_UNSPECIFIED)
        return trainer->config->baseline == LW_BASELINE_LINEAR;
    if (trainer->warm_start)
        return trainer->warm_start->fits_residual;
    /* With --validation 0, nothing but the network is fitted. */
    return defaults.fits_residual && trainer->request->early_stopping_fraction > 0;
}

static lw_status init_loss(network_trainer *trainer, lw_trainer_defaults defaults,
                           lw_error *error) {
    const lw_fit_request *request = trainer->request;
    if (trainer->examples->labels)
        return lw_loss_init_cross_entropy(
            &trainer->loss, trainer->examples->labels, trainer->training_indices,
            request->training_set.output_count, trainer->config->class_weighting, error);
    LW_AUTO(lw_matrix_free) lw_matrix targets = {0};
    LW_TRY(lw_gather_scaled_targets(&request->training_set, &targets, error));
    if (should_fit_residual(trainer, defaults)) {
        lw_fit_request ridge_request = *request;
        ridge_request.training_set.stage_name = "ridge baseline of the network";
        LW_TRY(lw_method_ridge.fit_graph(&ridge_request, NULL, &trainer->baseline, error));
        LW_TRY(lw_subtract_predictions(&ridge_request.training_set, &trainer->baseline.graph,
                                       &targets, error));
    }
    return lw_loss_init_squared_error(&trainer->loss, targets.data, request->training_set.indices,
                                      targets.column_count, trainer->examples->count, error);
}

static void resolve_schedule(network_trainer *trainer, lw_trainer_defaults defaults) {
    const lw_trainer_config *config = trainer->config;
    size_t example_count = trainer->training_indices.count;
    trainer->batch_size = lw_min(config->batch_size, example_count);
    size_t default_epochs = lw_divide_round_up(
        defaults.step_count, lw_divide_round_up(example_count, trainer->batch_size));
    trainer->max_epochs =
        config->max_epochs != LW_NONE
            ? config->max_epochs
            : lw_min(lw_max(default_epochs, MIN_DEFAULT_EPOCHS), MAX_DEFAULT_EPOCHS);
    trainer->peak_learning_rate =
        isnan(config->learning_rate) ? defaults.learning_rate : config->learning_rate;
}

/* Sets the initial weights and creates the backend's session. */
static lw_status start_session(network_trainer *trainer, lw_error *error) {
    lw_graph *graph = trainer->graph;
    trainer->best_weights = lw_alloc_zeroed(graph->parameter_count, sizeof(float));
    if (!trainer->best_weights)
        return lw_fail_out_of_memory(error);
    lw_random weight_random = lw_create_random(trainer->context, LW_STREAM_WEIGHTS);
    if (trainer->warm_start)
        lw_loss_convert_head(&trainer->loss, &graph->nodes[graph->node_count - 1], false);
    else
        lw_graph_init_weights(graph, &weight_random);
    LW_TRY(lw_find_backend(trainer->config->backend_name, graph, &trainer->backend, error));
    lw_session_config session_config = {.graph = graph,
                                        .curves = trainer->examples->curves,
                                        .loss = &trainer->loss,
                                        .max_batch_size = trainer->batch_size,
                                        .context = trainer->context};
    return trainer->backend->create_session(&session_config, &trainer->session, error);
}

/* Returns the fraction of the peak learning rate at `progress` (0 to 1): a linear warmup, then a
 * cosine decay to 0. */
static double compute_learning_rate_factor(double progress) {
    const double warmup_fraction = 0.05;
    return progress < warmup_fraction
               ? progress / warmup_fraction
               : 0.5 + 0.5 * cos(M_PI * (progress - warmup_fraction) / (1 - warmup_fraction));
}

/* Orders example indices by descending curve length, then by index. */
static int compare_curve_lengths(const void *left, const void *right, void *curves) {
    size_t left_index = *(const size_t *)left;
    size_t right_index = *(const size_t *)right;
    size_t left_length = ((const lw_curve *)curves)[left_index].step_count;
    size_t right_length = ((const lw_curve *)curves)[right_index].step_count;
    if (left_length != right_length)
        return left_length > right_length ? -1 : 1;
    return (left_index > right_index) - (left_index < right_index);
}

static lw_status run_epoch(network_trainer *trainer, size_t epoch, double *mean_loss,
                           lw_error *error) {
    lw_indices indices = trainer->training_indices;
    size_t batch_count = lw_divide_round_up(indices.count, trainer->batch_size);
    double total_step_count = (double)(batch_count * trainer->max_epochs);
    lw_shuffle_indices(&trainer->batch_random, indices.indices, indices.count);
    *mean_loss = 0;
    for (size_t batch_index = 0; batch_index < batch_count; batch_index++) {
        double step_index = (double)(epoch * batch_count + batch_index);
        LW_TRY(lw_report_progress(trainer->context, trainer->stage_name,
                                  step_index / total_step_count, trainer->progress_detail, error));
        size_t start = batch_index * trainer->batch_size;
        lw_indices batch = {.indices = indices.indices + start,
                            .count = lw_min(trainer->batch_size, indices.count - start)};
        lw_sort_items(batch.indices, batch.count, sizeof *batch.indices, compare_curve_lengths,
                      (void *)trainer->examples->curves);
        lw_step_config step = {
            .learning_rate = trainer->peak_learning_rate *
                             compute_learning_rate_factor((step_index + 0.5) / total_step_count),
            .max_gradient_norm = trainer->config->max_gradient_norm,
            .dropout_seed = (uint32_t)lw_random_draw_bits(&trainer->batch_random)};
        double loss_sum;
        LW_TRY(trainer->backend->train_batch(trainer->session, batch, &step, &loss_sum, error));
        *mean_loss += loss_sum;
    }
    *mean_loss /= (double)indices.count;
    if (!isfinite(*mean_loss))
        return lw_fail(error, LW_BAD_DATA,
                       "training diverged in epoch %zu: expected a finite loss, got %g; use a "
                       "--learning-rate below %g",
                       epoch + 1, *mean_loss, trainer->peak_learning_rate);
    return LW_OK;
}

/* Writes the early-stopping loss (NAN without such a set), and saves the current weights as those
 * of `epoch_number` if they are the best so far or cannot be compared. */
static lw_status update_best_weights(network_trainer *trainer, size_t epoch_number, double *loss,
                                     lw_error *error) {
    lw_indices indices = trainer->early_stopping_indices;
    *loss = NAN;
    if (indices.count)
        LW_TRY(trainer->backend->compute_loss(trainer->session, indices, loss, error));
    if (indices.count && epoch_number && !(*loss < trainer->best_loss))
        return LW_OK;
    trainer->best_loss = *loss;
    trainer->best_epoch = epoch_number;
    return trainer->backend->copy_weights(trainer->session, trainer->best_weights, error);
}

/* Trains, ends the session, and leaves the best weights in the graph. */
static lw_status run_epochs(network_trainer *trainer, lw_error *error) {
    bool has_early_stopping = trainer->early_stopping_indices.count > 0;
    double early_stopping_loss;
    /* A warm start keeps the saved weights unless an epoch has a lower loss. */
    if (trainer->warm_start && has_early_stopping)
        LW_TRY(update_best_weights(trainer, 0, &early_stopping_loss, error));
    size_t early_stopping_epochs = trainer->config->early_stopping_epochs != LW_NONE
                                       ? trainer->config->early_stopping_epochs
                                       : lw_max(10, trainer->max_epochs / 3);
    for (size_t epoch = 0;
         epoch < trainer->max_epochs && epoch < trainer->best_epoch + early_stopping_epochs;
         epoch++) {
        double training_loss;
        LW_TRY(run_epoch(trainer, epoch, &training_loss, error));
        LW_TRY(update_best_weights(trainer, epoch + 1, &early_stopping_loss, error));
        lw_json_append(&trainer->loss_history,
                       json_pack("[oo]", lw_json_create_number((float)training_loss),
                                 lw_json_create_number((float)early_stopping_loss)));
        lw_format_string(trainer->progress_detail, sizeof trainer->progress_detail,
                         "epoch %zu/%zu, loss %.3g", epoch + 1, trainer->max_epochs,
                         has_early_stopping ? early_stopping_loss : training_loss);
    }
    destroy_session(trainer);
    lw_graph_set_weights(trainer->graph, trainer->best_weights);
    return LW_OK;
}

/* Writes the mean loss as inference computes it, on the early-stopping set or, without one, on a
 * sample of the training set. */
static lw_status compute_inference_loss(network_trainer *trainer, double *loss, lw_error *error) {
    lw_indices indices = trainer->early_stopping_indices;
    if (!indices.count) {
        indices = trainer->training_indices;
        indices.count = lw_min(indices.count, MAX_PAIRING_EXAMPLES);
    }
    LW_TRY(lw_graph_pack_weights(trainer->graph, false, error));
    return lw_loss_compute_mean(&trainer->loss, trainer->graph, trainer->examples->curves, indices,
                                trainer->context, loss, error);
}

/* Applies lw_pair_rows to large recurrent matrices, which speeds up single predictions, unless its
 * rounding raises the loss by more than 0.5%. */
static lw_status pair_recurrent_weights(network_trainer *trainer, lw_error *error) {
    const lw_tensor_iterator start = {.graph = trainer->graph};
    bool has_candidate = false;
    for (lw_tensor_iterator iterator = start; lw_tensor_iterator_advance(&iterator);)
        has_candidate |= lw_tensor_should_pair_rows(iterator.tensor);
    if (!has_candidate)
        return LW_OK;
    double exact_loss;
    double rounded_loss;
    LW_TRY(compute_inference_loss(trainer, &exact_loss, error));
    for (lw_tensor_iterator iterator = start; lw_tensor_iterator_advance(&iterator);) {
        lw_tensor *tensor = iterator.tensor;
        if (lw_tensor_should_pair_rows(tensor))
            lw_pair_rows(tensor->row_count, tensor->column_count, tensor->data);
    }
    LW_TRY(compute_inference_loss(trainer, &rounded_loss, error));
    if (rounded_loss > 1.005 * exact_loss)
        lw_graph_set_weights(trainer->graph, trainer->best_weights);
    return LW_OK;
}

static double compute_early_stopping_rmse(const network_trainer *trainer) {
    if (!trainer->loss.targets)
        return NAN;
    return sqrt(trainer->best_loss) * trainer->loss.target_deviation *
           trainer->request->training_set.target_scale;
}

/* Returns a new reference; NULL if out of memory. */
static json_t *serialize_details(const network_trainer *trainer, const lw_fit_result *result) {
    return json_pack("{so so sb so so so so sO}", "head", lw_json_create_size(result->head_node),
                     "stop_error", lw_json_create_number(result->early_stopping_rmse),
                     "corrects_ridge", result->fits_residual, "learned_from",
                     lw_json_create_size(trainer->training_indices.count), "stopped_by",
                     lw_json_create_size(trainer->early_stopping_indices.count), "epochs",
                     lw_json_create_size(json_array_size(trainer->loss_history)), "best_epoch",
                     lw_json_create_size(trainer->best_epoch), "losses", trainer->loss_history);
}

/* Trains result->graph, whose last node is the output dense layer. `warm_start` may be NULL. */
static lw_status train_graph(const lw_fit_request *request, const lw_trainer_config *config,
                             const lw_warm_start *warm_start, lw_trainer_defaults defaults,
                             lw_fit_result *result, lw_error *error) {
    lw_graph *graph = &result->graph;
    size_t head_node = graph->node_count - 1;
    LW_TRY(lw_graph_check_status(graph, error));
    const lw_context *context = request->training_set.context;
    LW_AUTO(free_trainer)
    network_trainer trainer = {.request = request,
                               .config = config,
                               .context = context,
                               .examples = request->training_set.examples,
                               .stage_name = request->training_set.stage_name,
                               .warm_start = warm_start,
                               .graph = graph,
                               .batch_random = lw_create_random(context, LW_STREAM_BATCH_ORDER),
                               .best_loss = INFINITY,
                               .loss_history = json_array()};
    LW_TRY(split_early_stopping_set(&trainer, error));
    LW_TRY(init_loss(&trainer, defaults, error));
    resolve_schedule(&trainer, defaults);
    LW_TRY(start_session(&trainer, error));
    LW_TRY(run_epochs(&trainer, error));
    LW_TRY(lw_report_progress(context, trainer.stage_name, 1, trainer.progress_detail, error));
    LW_TRY(pair_recurrent_weights(&trainer, error));
    lw_loss_convert_head(&trainer.loss, &graph->nodes[head_node], true);
    if (trainer.loss.labels)
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_softmax, .inputs = {head_node}});
    if (trainer.baseline.graph.node_count)
        lw_add_graph_sum(graph, &trainer.baseline.graph);
    result->head_node = head_node;
    result->fits_residual = trainer.baseline.graph.node_count > 0;
    result->early_stopping_rmse = compute_early_stopping_rmse(&trainer);
    result->details = serialize_details(&trainer, result);
    return result->details ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_train_network(const lw_fit_request *request, const lw_trainer_config *config,
                           size_t feature_node, lw_trainer_defaults defaults, lw_fit_result *result,
                           lw_error *error) {
    double output_count = (double)request->training_set.output_count;
    lw_graph_add_node(
        &result->graph,
        (lw_node_spec){.op = &lw_op_dense, .inputs = {feature_node}, .settings = {output_count}});
    return train_graph(request, config, NULL, defaults, result, error);
}

lw_status lw_resume_network(const lw_fit_request *request, const lw_trainer_config *config,
                            const lw_warm_start *warm_start, lw_trainer_defaults defaults,
                            lw_fit_result *result, lw_error *error) {
    lw_graph_append_nodes(&result->graph, warm_start->graph, warm_start->head_node + 1);
    return train_graph(request, config, warm_start, defaults, result, error);
}
