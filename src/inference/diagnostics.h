/* The findings about one input and its prediction, as codes and values. model/note.h formats them.
 */
#pragma once

#include <stddef.h>

/* In order of severity. A suspect input never passes, and an invalid one is not predicted. */
typedef enum { LW_VALID, LW_SUSPECT, LW_INVALID } lw_validity;

/* Each comment lists the entry's `values`. Counts and 0-based indices are stored as doubles. */
typedef enum {
    LW_DIAGNOSTIC_MESSAGE, /* none; `text` is the message */

    /* Missing values */
    LW_DIAGNOSTIC_NO_SAMPLES,              /* none */
    LW_DIAGNOSTIC_TOO_MANY_MISSING,        /* missing count, sample count, gap length, gap start */
    LW_DIAGNOSTIC_LONG_GAP,                /* gap length, gap start */
    LW_DIAGNOSTIC_OVER_RANGE_SAMPLES,      /* count */
    LW_DIAGNOSTIC_INTERPOLATED_SAMPLES,    /* count */
    LW_DIAGNOSTIC_MISSING_CELL,            /* none */
    LW_DIAGNOSTIC_UNEXPECTED_MISSING_CELL, /* none */
    LW_DIAGNOSTIC_MISSING_CELLS,           /* count */
    LW_DIAGNOSTIC_TOO_FEW_TARGET_VALUES,   /* count of valid values */
    LW_DIAGNOSTIC_SPARSE_HISTORY,          /* missing count, sample count */
    LW_DIAGNOSTIC_MISSING_LAST_VALUE,      /* none */

    /* The input's length and values */
    LW_DIAGNOSTIC_INVALID_LENGTH,        /* sample count */
    LW_DIAGNOSTIC_SHORT_CURVE,           /* sample count */
    LW_DIAGNOSTIC_LONG_CURVE,            /* sample count */
    LW_DIAGNOSTIC_SHORT_HISTORY,         /* row count */
    LW_DIAGNOSTIC_OVER_RANGE_CELL,       /* none */
    LW_DIAGNOSTIC_UNKNOWN_CATEGORY,      /* none */
    LW_DIAGNOSTIC_IMPLAUSIBLE_VALUE,     /* value */
    LW_DIAGNOSTIC_IMPLAUSIBLE_TARGET,    /* value */
    LW_DIAGNOSTIC_STUCK_CHANNEL,         /* value */
    LW_DIAGNOSTIC_SATURATED_CHANNEL,     /* count of saturated samples */
    LW_DIAGNOSTIC_INCONSISTENT_CHANNELS, /* residual as a multiple of its limit */
    LW_DIAGNOSTIC_FROZEN_TARGET,         /* length of the flat run */
    LW_DIAGNOSTIC_STEP_CHANGE,           /* absolute change */
    LW_DIAGNOSTIC_ACCEPTANCE_LIMIT, /* value, lw_statistic, sample count; `text` is the reference */

    /* The prediction */
    LW_DIAGNOSTIC_OUT_OF_DISTRIBUTION,    /* novelty score */
    LW_DIAGNOSTIC_LOW_PASS_SCORE,         /* pass score, threshold */
    LW_DIAGNOSTIC_WIDE_INTERVAL,          /* none */
    LW_DIAGNOSTIC_EXTRAPOLATION,          /* prediction, the target's training min and max */
    LW_DIAGNOSTIC_IMPLAUSIBLE_FORECAST,   /* change, step index, max change per step */
    LW_DIAGNOSTIC_LIMIT_EXCEEDED,         /* limit, side, steps to the crossing (0 if measured) */
    LW_DIAGNOSTIC_MEASURED_RATE,          /* rate limit */
    LW_DIAGNOSTIC_PREDICTED_RATE,         /* rate limit, step index */
    LW_DIAGNOSTIC_INTERVAL_EXCEEDS_LIMIT, /* interval bound, step index, limit */
    LW_DIAGNOSTIC_INTERVAL_EXCEEDS_RATE,  /* max change, step index, rate limit */
    LW_DIAGNOSTIC_ACCELERATION,           /* recent slope, limit */

    LW_DIAGNOSTIC_CODE_COUNT
} lw_diagnostic_code;

typedef struct {
    lw_diagnostic_code code;
    size_t input_index; /* in the schema, for a finding about one input */
    double values[4];
    const char *text; /* borrowed; NULL unless the code's comment names it */
} lw_diagnostic;

/* More would not fit a note. */
enum { LW_MAX_DIAGNOSTICS = 12 };

/* A zeroed one is valid and empty. */
typedef struct {
    lw_validity validity;      /* the most severe so far */
    size_t interpolated_count; /* of samples in short gaps */
    double added_variance;     /* of the prediction, from missing cells and unknown categories */
    size_t entry_count;
    lw_diagnostic entries[LW_MAX_DIAGNOSTICS]; /* the first findings of that severity */
} lw_diagnostics;

/* Records a finding of severity `validity`. It replaces the findings that are less severe, and is
 * dropped if there is a more severe one. */
void lw_diagnostics_add(lw_diagnostics *diagnostics, lw_validity validity, lw_diagnostic finding);
/* Records free text likewise. `message` is borrowed until the diagnostics are formatted. */
void lw_diagnostics_add_message(lw_diagnostics *diagnostics, lw_validity validity,
                                const char *message);

/* An lw_diagnostic with the code `name`, about the input at index `input`. The remaining
 * arguments are its values; pass 0 if it has none. */
#define LW_FINDING(name, input, ...)                                                               \
    ((lw_diagnostic){.code = (name), .input_index = (input), .values = {__VA_ARGS__}})
