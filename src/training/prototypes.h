/* Class prototypes: the mean curve of each class, or of all examples of a regression model.
 * Explanations compare an input with them. */
#pragma once

#include "features/training_set.h"
#include "model/model.h"

/* Sets `prototypes`, whose values the caller frees, from the curves of `set`. */
lw_status lw_compute_prototypes(const lw_training_set *set, lw_class_prototypes *prototypes,
                                lw_error *error);
/* Returns the prototype of a class and a channel at `position`, from 0 at the start of a curve to 1
 * at its end; NAN if the model has none. */
double lw_interpolate_prototype(const lw_model *model, size_t label, size_t channel,
                                double position);
