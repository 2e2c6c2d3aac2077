/* The CPU backend: data-parallel Adam on all threads.
 *
 * The number of shards depends only on the batch size, and their gradients are summed in a fixed
 * order, so the result does not depend on the thread count. */
#include "backends/backend.h"
#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SLICE_LENGTH = 8192, MAX_SHARD_COUNT = LW_MAX_BATCH_SIZE / LW_MAX_PASS_SIZE };

/* A contiguous range of one tensor's weights, which one thread updates. */
typedef struct {
    float *weights;
    size_t parameter_offset;
    size_t length;
    float squared_gradient_norm;
} weight_slice;

typedef struct {
    lw_session_config config;
    lw_executor_pool pool;
    float *gradients; /* [shard][parameter] */
    float *moments;   /* [2][parameter]: Adam's first and second moments */
    weight_slice *slices;
    size_t slice_count;
    lw_tensor **matrices; /* the trainable tensors that must be repacked after each step */
    size_t matrix_count;
    size_t completed_step_count;
    /* The current step */
    lw_indices batch;
    size_t shard_count;
    uint32_t dropout_seed;
    float shard_losses[MAX_SHARD_COUNT];
    lw_adam_step adam;
} cpu_session;

static bool supports_graph(const lw_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].needs_gradient && !graph->nodes[i].op->backward)
            return false;
    return true;
}

static size_t count_shards(size_t batch_size) {
    return lw_max(lw_min(batch_size, 2), lw_divide_round_up(batch_size, LW_MAX_PASS_SIZE));
}

/* Fills `slices` and `matrices`. */
static lw_status partition_weights(cpu_session *session, lw_error *error) {
    const lw_graph *graph = session->config.graph;
    size_t max_tensor_count = graph->node_count * LW_MAX_NODE_TENSORS;
    session->slices = lw_alloc_zeroed(max_tensor_count + graph->parameter_count / MAX_SLICE_LENGTH,
                                      sizeof *session->slices);
    session->matrices = lw_alloc_zeroed(max_tensor_count, sizeof(lw_tensor *));
    if (!session->slices || !session->matrices)
        return lw_fail_out_of_memory(error);
    for (lw_tensor_iterator iterator = {.graph = graph}; lw_tensor_iterator_advance(&iterator);) {
        lw_tensor *tensor = iterator.tensor;
        if (!(tensor->flags & LW_TENSOR_TRAINABLE))
            continue;
        if (tensor->flags & LW_TENSOR_MATRIX)
            session->matrices[session->matrix_count++] = tensor;
        size_t element_count = lw_tensor_count_elements(tensor);
        for (size_t start = 0; start < element_count; start += MAX_SLICE_LENGTH)
            session->slices[session->slice_count++] =
                (weight_slice){.weights = (float *)tensor->data + start,
                               .parameter_offset = tensor->parameter_offset + start,
                               .length = lw_min(MAX_SLICE_LENGTH, element_count - start)};
    }
    return LW_OK;
}

static lw_status create_session(const lw_session_config *config, void **handle, lw_error *error) {
    cpu_session *session = *handle = lw_alloc_zeroed(1, sizeof *session);
    if (!session)
        return lw_fail_out_of_memory(error);
    session->config = *config;
    lw_graph *graph = config->graph;
    size_t shard_count = count_shards(config->max_batch_size);
    size_t worker_count = lw_min(lw_get_thread_count(config->context), shard_count);
    size_t max_shard_size = lw_min(LW_MAX_PASS_SIZE, lw_divide_round_up(config->max_batch_size, 2));
    LW_TRY(lw_graph_pack_weights(graph, true, error));
    LW_TRY(lw_executor_pool_init(&session->pool, worker_count, graph, max_shard_size, true, error));
    session->gradients = lw_alloc_aligned(shard_count * graph->parameter_count, sizeof(float));
    session->moments = lw_alloc_zeroed(2 * graph->parameter_count, sizeof(float));
    if (!session->gradients || !session->moments)
        return lw_fail_out_of_memory(error);
    return partition_weights(session, error);
}

static void destroy_session(void *handle) {
    cpu_session *session = handle;
    lw_executor_pool_free(&session->pool);
    free(session->gradients);
    free(session->moments);
    free(session->slices);
    free(session->matrices);
    free(session);
}

/* The batch is sorted by curve length and assigned round-robin, which balances the shards. */
static void compute_shard_gradient(void *user_data, size_t shard_index, size_t worker_index) {
    cpu_session *session = user_data;
    const lw_session_config *config = &session->config;
    lw_indices batch = session->batch;
    lw_executor *executor = &session->pool.executors[worker_index];
    lw_curve curves[LW_MAX_PASS_SIZE];
    size_t curve_count = 0;
    for (size_t i = shard_index; i < batch.count; i += session->shard_count)
        curves[curve_count++] = config->curves[batch.indices[i]];
    lw_executor_run_forward(
        executor, curves, curve_count,
        (uint32_t)lw_random_create_stream(session->dropout_seed, shard_index).state);
    float loss_sum = 0;
    for (size_t i = 0; i < curve_count; i++)
        loss_sum += lw_loss_evaluate_example(
            config->loss, batch.indices[shard_index + i * session->shard_count],
            lw_executor_get_output(executor, i), 1 / (float)batch.count,
            lw_executor_get_output_gradient(executor, i));
    session->shard_losses[shard_index] = loss_sum;
    float *gradient = session->gradients + shard_index * config->graph->parameter_count;
    memset(gradient, 0, config->graph->parameter_count * sizeof *gradient);
    lw_executor_run_backward(executor, gradient);
}

/* Sums the gradients into those of shard 0. A partition always has the same slices, so they stay in
 * its worker's cache. */
static void reduce_gradients(void *user_data, size_t partition_index, size_t worker_index) {
    (void)worker_index;
    const cpu_session *session = user_data;
    const lw_graph *graph = session->config.graph;
    for (size_t i = partition_index; i < session->slice_count; i += session->pool.executor_count) {
        weight_slice *slice = &session->slices[i];
        float *sum = session->gradients + slice->parameter_offset;
        for (size_t shard = 1; shard < session->shard_count; shard++)
            graph->kernels->add_scaled(slice->length, 1, sum, 1,
                                       sum + shard * graph->parameter_count, sum);
        slice->squared_gradient_norm = graph->kernels->sum_squares(slice->length, sum);
    }
}

static void update_weights(void *user_data, size_t partition_index, size_t worker_index) {
    (void)worker_index;
    const cpu_session *session = user_data;
    const lw_graph *graph = session->config.graph;
    for (size_t i = partition_index; i < session->slice_count; i += session->pool.executor_count) {
        const weight_slice *slice = &session->slices[i];
        float *first_moment = session->moments + slice->parameter_offset;
        graph->kernels->apply_adam(slice->length, &session->adam,
                                   session->gradients + slice->parameter_offset, first_moment,
                                   first_moment + graph->parameter_count, slice->weights);
    }
}

/* Each matrix has two tasks: its packed form and its packed transpose. */
static void repack_matrix(void *user_data, size_t task_index, size_t worker_index) {
    (void)worker_index;
    const cpu_session *session = user_data;
    lw_tensor_repack(session->matrices[task_index / 2], session->config.graph->kernels,
                     task_index % 2);
}

static void apply_gradient(cpu_session *session, const lw_step_config *step, double gradient_norm) {
    size_t worker_count = session->pool.executor_count;
    double step_number = (double)++session->completed_step_count;
    double bias_correction = sqrt(1 - pow(LW_ADAM_BETA2, step_number));
    session->adam = (lw_adam_step){
        .gradient_scale = (float)fmin(1, step->max_gradient_norm / (gradient_norm + 1e-6)),
        .beta1 = (float)LW_ADAM_BETA1,
        .beta2 = (float)LW_ADAM_BETA2,
        .learning_rate =
            (float)(step->learning_rate * bias_correction / (1 - pow(LW_ADAM_BETA1, step_number))),
        .epsilon = (float)(LW_ADAM_EPSILON * bias_correction)};
    lw_run_parallel(worker_count, worker_count, update_weights, session);
    lw_run_parallel(worker_count, 2 * session->matrix_count, repack_matrix, session);
}

static lw_status train_batch(void *handle, lw_indices batch, const lw_step_config *step,
                             double *loss_sum, lw_error *error) {
    (void)error;
    cpu_session *session = handle;
    session->batch = batch;
    session->shard_count = count_shards(batch.count);
    session->dropout_seed = step->dropout_seed;
    size_t worker_count = session->pool.executor_count;
    lw_run_parallel(worker_count, session->shard_count, compute_shard_gradient, session);
    lw_run_parallel(worker_count, worker_count, reduce_gradients, session);
    double squared_norm = 0;
    for (size_t i = 0; i < session->slice_count; i++)
        squared_norm += (double)session->slices[i].squared_gradient_norm;
    /* A gradient that overflowed would turn every weight into NaN, so its step is skipped. */
    if (isfinite(squared_norm))
        apply_gradient(session, step, sqrt(squared_norm));
    *loss_sum = 0;
    for (size_t shard = 0; shard < session->shard_count; shard++)
        *loss_sum += (double)session->shard_losses[shard];
    return LW_OK;
}

static lw_status compute_loss(void *handle, lw_indices examples, double *mean_loss,
                              lw_error *error) {
    const lw_session_config *config = &((const cpu_session *)handle)->config;
    return lw_loss_compute_mean(config->loss, config->graph, config->curves, examples,
                                config->context, mean_loss, error);
}

static lw_status copy_weights(void *handle, float *host_weights, lw_error *error) {
    (void)error;
    lw_graph_get_weights(((const cpu_session *)handle)->config.graph, host_weights);
    return LW_OK;
}

const lw_backend lw_cpu_backend = {
    .name = "cpu",
    .supports_graph = supports_graph,
    .create_session = create_session,
    .train_batch = train_batch,
    .compute_loss = compute_loss,
    .copy_weights = copy_weights,
    .destroy_session = destroy_session,
};
