/* The part of a trained model that prediction reads. The C export emits one as constants, so all of
 * inference/ is C99 and uses no heap, JSON, options or text formatting. */
#pragma once

#include "cases/case_base.h"
#include "data/schema.h"
#include "graph/graph.h"

/* Converts a graph's output to the target's units: offset + factor * output. The offset preserves
 * the digits of a large value that a float would lose. */
typedef struct {
    double offset; /* for a forecast, which adds to its last sample: the series' initial value */
    double factor;
    double min; /* of the target in training */
    double max;
    double coverage;     /* the fraction of validation errors within the interval; 0 if unknown */
    double *half_widths; /* owned; of each output's prediction interval; NULL if not validated */
    double trend; /* of a forecast's target: 1 rising, -1 falling, 0 neither, NAN not recorded */
} lw_target_scale;

/* Converts a maximum escape rate to a threshold on the pass score: see inference/pass_score.h. */
typedef struct {
    double novelty_weight;
    double min_threshold; /* nearly all conforming parts score above it */
    double *bad_scores;   /* owned; of nonconforming parts, out of fold, ascending; may be NULL */
    size_t bad_count;
} lw_pass_calibration;

typedef struct {
    lw_schema schema;
    lw_graph graph;          /* with packed weights; empty if there is a case base */
    lw_case_base *case_base; /* owned; NULL if there is a graph */
    size_t ok_class;         /* the index of the conforming class, or LW_NONE */
    double pass_threshold;   /* set in training; a pass requires a pass score above it */
    lw_pass_calibration calibration;
    lw_target_scale scale; /* for a numeric target */
} lw_inference_model;

/* Returns the number of floats in one example's raw output: the schema's outputs, followed by the
 * novelty score if the model has a novelty detector. */
size_t lw_inference_get_output_width(const lw_inference_model *model);
/* Returns the value, in the target's units, to which the scaled outputs for `curve` are added. */
double lw_inference_get_output_offset(const lw_inference_model *model, const lw_curve *curve);
/* Returns the novelty score in one example's raw `output`; 0 if there is no novelty detector. */
double lw_get_novelty_score(const lw_inference_model *model, const float *output);
/* Returns whether two raw outputs differ by no more than rounding on another CPU explains. */
bool lw_is_within_self_test_tolerance(float actual, float expected);
