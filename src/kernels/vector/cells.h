/* The elementwise part of one time step of each recurrent cell. */
#pragma once

#include "kernels/vector/activations.h"

/* The location of one vector of units in one row. */
typedef struct {
    size_t row;
    size_t unit;
    size_t unit_count;
    size_t remaining;
} cell_position;

INLINE vec load_gate(lw_rows rows, cell_position position, size_t gate) {
    return load_lanes(get_row(rows, position.row) + gate * position.unit_count + position.unit,
                      position.remaining);
}

INLINE void store_gate(lw_rows rows, cell_position position, size_t gate, vec value) {
    store_lanes(get_row(rows, position.row) + gate * position.unit_count + position.unit,
                position.remaining, value);
}

typedef void (*cell_stage)(const lw_cell_step *step, cell_position position);

INLINE void apply_to_row(const lw_cell_step *step, size_t row, cell_stage stage) {
    size_t full_vector_end = step->unit_count / LANES * LANES;
    for (size_t unit = 0; unit < full_vector_end; unit += LANES)
        stage(step,
              (cell_position){
                  .row = row, .unit = unit, .unit_count = step->unit_count, .remaining = LANES});
    if (full_vector_end < step->unit_count)
        stage(step, (cell_position){.row = row,
                                    .unit = full_vector_end,
                                    .unit_count = step->unit_count,
                                    .remaining = step->unit_count % LANES});
}

/* `second_stage` may be NULL. Two passes are faster where one tanh depends on another. */
INLINE void apply_to_batch(const lw_cell_step *shared_step, cell_stage first_stage,
                           cell_stage second_stage) {
    const lw_cell_step step = *shared_step; /* a local copy, which the stores cannot alias */
    for (size_t row = 0; row < step.row_count; row++) {
        apply_to_row(&step, row, first_stage);
        if (second_stage)
            apply_to_row(&step, row, second_stage);
    }
}

INLINE vec load_preactivation(const lw_cell_step *step, cell_position position, size_t gate) {
    return load_gate(step->projected, position, gate) + load_gate(step->gates, position, gate);
}

/* h = tanh(x W + h U + b) */
INLINE void compute_rnn_state(const lw_cell_step *step, cell_position position) {
    store_gate(step->h, position, 0, compute_tanh(load_preactivation(step, position, 0)));
}

INLINE void compute_rnn_gradient(const lw_cell_step *step, cell_position position) {
    vec h = load_gate(step->h, position, 0);
    vec d_h = load_gate(step->d_h, position, 0) + load_gate(step->d_out, position, 0);
    store_gate(step->d_projected, position, 0, d_h * (1.0F - h * h));
    store_gate(step->d_h, position, 0, broadcast_scalar(0));
}

/* candidate = tanh(x W + b + reset * (h U + b')); h = candidate + update * (h - candidate) */
INLINE void compute_gru_state(const lw_cell_step *step, cell_position position) {
    vec reset = load_preactivation(step, position, 0);
    vec update = load_preactivation(step, position, 1);
    apply_sigmoid_pair(&reset, &update);
    vec recurrent_term = load_gate(step->gates, position, 2);
    vec candidate = compute_tanh(load_gate(step->projected, position, 2) + reset * recurrent_term);
    vec previous = load_gate(step->h_previous, position, 0);
    store_gate(step->gates, position, 0, reset);
    store_gate(step->gates, position, 1, update);
    store_gate(step->gates, position, 2, candidate);
    store_gate(step->memory, position, 0, recurrent_term);
    store_gate(step->h, position, 0, candidate + update * (previous - candidate));
}

INLINE void compute_gru_gradient(const lw_cell_step *step, cell_position position) {
    vec reset = load_gate(step->gates, position, 0);
    vec update = load_gate(step->gates, position, 1);
    vec candidate = load_gate(step->gates, position, 2);
    vec d_h = load_gate(step->d_h, position, 0) + load_gate(step->d_out, position, 0);
    vec d_candidate = d_h * (1.0F - update) * (1.0F - candidate * candidate);
    vec d_update =
        d_h * (load_gate(step->h_previous, position, 0) - candidate) * update * (1.0F - update);
    vec d_reset = d_candidate * load_gate(step->memory, position, 0) * reset * (1.0F - reset);
    store_gate(step->d_projected, position, 0, d_reset);
    store_gate(step->d_projected, position, 1, d_update);
    store_gate(step->d_projected, position, 2, d_candidate);
    store_gate(step->d_gates, position, 0, d_reset);
    store_gate(step->d_gates, position, 1, d_update);
    store_gate(step->d_gates, position, 2, d_candidate * reset);
    store_gate(step->d_h, position, 0, d_h * update);
}

/* c = forget * c + input * candidate */
INLINE void compute_lstm_memory(const lw_cell_step *step, cell_position position) {
    vec input = load_preactivation(step, position, 0);
    vec forget = load_preactivation(step, position, 1);
    apply_sigmoid_pair(&input, &forget);
    vec candidate = compute_tanh(load_preactivation(step, position, 2));
    vec memory = forget * load_gate(step->memory_previous, position, 0) + input * candidate;
    store_gate(step->gates, position, 0, input);
    store_gate(step->gates, position, 1, forget);
    store_gate(step->gates, position, 2, candidate);
    store_gate(step->memory, position, 0, memory);
}

/* h = output * tanh(c) */
INLINE void compute_lstm_output(const lw_cell_step *step, cell_position position) {
    vec output = compute_tanh(load_preactivation(step, position, 3) * 0.5F) * 0.5F + 0.5F;
    store_gate(step->gates, position, 3, output);
    store_gate(step->h, position, 0, output * compute_tanh(load_gate(step->memory, position, 0)));
}

INLINE void compute_lstm_gradient(const lw_cell_step *step, cell_position position) {
    vec input = load_gate(step->gates, position, 0);
    vec forget = load_gate(step->gates, position, 1);
    vec candidate = load_gate(step->gates, position, 2);
    vec output = load_gate(step->gates, position, 3);
    vec memory_tanh = compute_tanh(load_gate(step->memory, position, 0));
    vec previous = load_gate(step->memory_previous, position, 0);
    vec d_h = load_gate(step->d_h, position, 0) + load_gate(step->d_out, position, 0);
    vec d_memory =
        load_gate(step->d_memory, position, 0) + d_h * output * (1.0F - memory_tanh * memory_tanh);
    store_gate(step->d_projected, position, 0, d_memory * candidate * input * (1.0F - input));
    store_gate(step->d_projected, position, 1, d_memory * previous * forget * (1.0F - forget));
    store_gate(step->d_projected, position, 2, d_memory * input * (1.0F - candidate * candidate));
    store_gate(step->d_projected, position, 3, d_h * memory_tanh * output * (1.0F - output));
    store_gate(step->d_memory, position, 0, d_memory * forget);
    store_gate(step->d_h, position, 0, broadcast_scalar(0));
}

static void run_rnn_forward(const lw_cell_step *step) {
    apply_to_batch(step, compute_rnn_state, NULL);
}

static void run_rnn_backward(const lw_cell_step *step) {
    apply_to_batch(step, compute_rnn_gradient, NULL);
}

static void run_gru_forward(const lw_cell_step *step) {
    apply_to_batch(step, compute_gru_state, NULL);
}

static void run_gru_backward(const lw_cell_step *step) {
    apply_to_batch(step, compute_gru_gradient, NULL);
}

static void run_lstm_forward(const lw_cell_step *step) {
    apply_to_batch(step, compute_lstm_memory, compute_lstm_output);
}

static void run_lstm_backward(const lw_cell_step *step) {
    apply_to_batch(step, compute_lstm_gradient, NULL);
}
