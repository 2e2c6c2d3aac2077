/* A backend trains a graph on one kind of device. It is called once per batch, so the weights and
 * the optimizer state can stay on the device. Inference always runs on the CPU.
 *
 * To add a backend, define an lw_backend in one file and add a line to backends/registry.c. */
#pragma once

#include "backends/loss.h"

enum { LW_MAX_BATCH_SIZE = 4096 };

/* Adam's decay rates of the first and second moments, and the constant in its denominator. */
#define LW_ADAM_BETA1 0.9
#define LW_ADAM_BETA2 0.999
#define LW_ADAM_EPSILON 1e-8

/* The inputs of a training session. The pointers are borrowed and must outlive the session. */
typedef struct {
    lw_graph *graph;        /* holds the initial weights; the session may modify its tensors */
    const lw_curve *curves; /* indexed by example */
    const lw_loss *loss;
    size_t max_batch_size; /* from 1 to LW_MAX_BATCH_SIZE */
    const lw_context *context;
} lw_session_config;

/* The parameters of one optimizer step. */
typedef struct {
    double learning_rate;
    double max_gradient_norm; /* the gradient is scaled down to this Euclidean norm */
    uint32_t dropout_seed;
} lw_step_config;

typedef struct {
    const char *name;
    /* Returns whether the backend implements the forward and backward passes that `graph` needs. */
    bool (*supports_graph)(const lw_graph *graph);
    /* Creates a session. The caller destroys a non-NULL `*session`, even after a failure. */
    lw_status (*create_session)(const lw_session_config *config, void **session, lw_error *error);
    /* Takes one Adam step on the mean loss of the examples in `batch`, and writes the sum of their
     * losses before the step. The trainer sorts `batch` by descending curve length. A step whose
     * gradient is not finite must leave the weights and the optimizer state unchanged. */
    lw_status (*train_batch)(void *session, lw_indices batch, const lw_step_config *step,
                             double *loss_sum, lw_error *error);
    /* Writes the mean loss of `examples` with the current weights, without dropout. */
    lw_status (*compute_loss)(void *session, lw_indices examples, double *mean_loss,
                              lw_error *error);
    /* Copies the current weights to `host_weights`, in the layout of lw_graph_get_weights. */
    lw_status (*copy_weights)(void *session, float *host_weights, lw_error *error);
    void (*destroy_session)(void *session);
} lw_backend;

/* Finds the backend named `name`, or the default backend if `name` is NULL. Returns LW_BAD_CALL if
 * there is none, and LW_BAD_DATA if it does not support `graph`. The result is static. */
lw_status lw_find_backend(const char *name, const lw_graph *graph, const lw_backend **backend,
                          lw_error *error);
