/* The target type of one-class training: a classifier that is fitted to conforming parts only. */
#pragma once

#include "training/job.h"

extern const lw_target_type lw_one_class_target;
