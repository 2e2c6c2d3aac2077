/* What a model stores about its training data: the columns it reads, and their statistics. */
#pragma once

#include "base/string_set.h"
#include "data/acceptance_limits.h"
#include "data/role_config.h"
#include "data/table.h"

enum { LW_MAX_CLASSES = 1000, LW_MAX_HORIZON = 1000 };

/* The kind of one example. */
typedef enum {
    LW_INPUT_CURVES,
    LW_INPUT_SERIES, /* a time series, whose first input is the target */
    LW_INPUT_ROWS,   /* one row of a table, which may have categories and missing values */
} lw_input_kind;

/* One input channel or column. Its schema owns all its members. */
typedef struct {
    char *name;
    char *unit; /* may be NULL */
    double min; /* over the training data */
    double max;
    /* The largest typical fraction of a curve's samples at its minimum or maximum. */
    double saturated_fraction;
    /* The regression on the other channels' means; see inference/channel_consistency.h. May be
     * NULL. */
    double *consistency_coefficients;
    /* If there are any, a sample is an index into them, or -1 for an unknown category. */
    lw_string_set categories;
    /* For a table: the RMS change of the prediction when this input is missing. */
    double missing_value_sensitivity;
    double max_step_change; /* for a series: the largest change in one step */
    /* The longest run of missing samples in training; INFINITY if the model did not record it. */
    double max_gap;
    lw_acceptance_limit *limits; /* owned; one for each lw_statistic, or NULL */
} lw_input;

/* Zero-initialize it. It owns all its members. Any column name may be NULL. */
typedef struct {
    lw_input_kind kind;
    char *id;
    char *group;
    char *time;
    char *target;
    bool id_from_files; /* each training curve was one file */
    bool is_case_base;  /* codes are read as strings, and a query may omit inputs */
    lw_input *inputs;
    size_t input_count;
    bool has_classes;
    bool is_one_class; /* trained without a target: the classes are conforming and "unusual" */
    lw_string_set classes;
    size_t min_length; /* of the training curves, in samples */
    size_t max_length;
    double interval; /* the median sampling interval, in the time column's unit; 0 if unknown */
    size_t window;   /* the number of steps that a forecast reads */
    size_t horizon;  /* the number of steps that it predicts */
} lw_schema;

/* Copies the id, group, time and target names from `config` or, where unspecified, from `defaults`.
 * Either may be NULL. */
lw_status lw_schema_set_roles(lw_schema *schema, const lw_role_config *config,
                              const lw_schema *defaults, lw_error *error);
/* Copies the inputs (without their statistics), classes, window and horizon of `source` to
 * `schema`, which has none. */
lw_status lw_schema_copy_structure(lw_schema *schema, const lw_schema *source, lw_error *error);
/* Returns the index of the input `name`, matched as lw_table_find_column does, or LW_NONE. */
size_t lw_schema_find_input(const lw_schema *schema, const char *name);
/* Returns the end of a message about the unknown input `name`: "; did you mean 'mass'?", or else a
 * list of the inputs. */
lw_short_string lw_schema_format_suggestion(const lw_schema *schema, const char *name);
/* Returns the index of the input whose name is closest to a misspelled `name`, or LW_NONE. */
size_t lw_schema_suggest_input(const lw_schema *schema, const char *name);
/* Frees the contents of `schema`, and zeroes it. */
void lw_schema_free(lw_schema *schema);

/* Returns the number of output values per example. */
static inline size_t lw_schema_get_output_count(const lw_schema *schema) {
    return schema->has_classes               ? schema->classes.count
           : schema->kind == LW_INPUT_SERIES ? schema->horizon
                                             : 1;
}
