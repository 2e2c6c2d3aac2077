/* A synthetic curve and the model's raw output for it. A model file stores both, so that loading it
 * verifies that this build computes the same output on this CPU. */
#pragma once

#include "model/model.h"

typedef struct {
    lw_tensor input;           /* [channel][step] doubles */
    lw_tensor expected_output; /* lw_model_get_output_width floats */
} lw_self_test;

/* Allocates both tensors of the zeroed `test` for `model`. Free it even if this fails. */
lw_status lw_self_test_init(lw_self_test *test, const lw_model *model, lw_error *error);
/* Fills the input of an initialized `test`, and computes its expected output. */
lw_status lw_self_test_generate(lw_self_test *test, const lw_model *model, lw_error *error);
/* Returns LW_BAD_DATA if the output of `model` for the input is not the expected one. */
lw_status lw_self_test_verify(const lw_self_test *test, const lw_model *model, lw_error *error);
/* Frees both tensors. */
void lw_self_test_free(lw_self_test *test);
