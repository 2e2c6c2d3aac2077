/* Option specifications. One row drives parsing, the help, Python, tune and the saved options.
 * A module declares its options beside the typed struct that receives them:
 *
 *     typedef struct {
 *         size_t tree_count;
 *         lw_preprocessing_config preprocessing;
 *     } forest_config;
 *
 *     static const lw_option_spec specs[] = {
 *         {.info = {"trees", "N", "how many trees (default 200)", LW_FOR_TRAIN},
 *          .type = LW_OPTION_INTEGER, .min_value = 1, .max_value = 1e5, .default_value = "200",
 *          .field_offset = offsetof(forest_config, tree_count)}};
 *     static const lw_option_subgroup subgroups[] = {
 *         {&lw_preprocessing_options, offsetof(forest_config, preprocessing)}};
 *     const lw_option_group lw_forest_options = {
 *         .config_size = sizeof(forest_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};
 */
#pragma once

#include "base/status.h"

enum { LW_MAX_LIST_LENGTH = 8 };

/* The value of an LW_OPTION_INTEGER_LIST. */
typedef struct {
    size_t values[LW_MAX_LIST_LENGTH];
    size_t value_count;
} lw_integer_list;

/* Each comment gives the type of the config's field, and its value if the option is not specified
 * and has no default. Leave out the default where it depends on the data or on the method. */
typedef enum {
    LW_OPTION_STRING,       /* const char *, borrowed from the lw_options; NULL */
    LW_OPTION_CHOICE,       /* int or an enum: the index in info.value, "a|b|c"; -1 */
    LW_OPTION_NUMBER,       /* double; NAN */
    LW_OPTION_INTEGER,      /* size_t; LW_NONE */
    LW_OPTION_INTEGER_LIST, /* lw_integer_list; empty */
    LW_OPTION_FLAG          /* bool; false */
} lw_option_type;

/* What a training run must include for an option to have an effect. */
enum {
    LW_NEEDS_METHOD = 1, /* one-class training fits none */
    LW_NEEDS_NETWORK = 2,
    LW_NEEDS_PREPROCESSING = 4, /* a method that resamples its curves */
    LW_NEEDS_VALIDATION = 8
};

enum {
    LW_OPTION_NOT_SAVED = 1,  /* a training option that a model does not store, such as a path */
    LW_OPTION_NOT_TUNABLE = 2 /* not a hyperparameter, so tune accepts only one value */
};

#define LW_REGRESSION_JOBS "measure|forecast|match"
#define LW_GRAPH_JOBS "classify|" LW_REGRESSION_JOBS

/* An option in the group of any lw_method also requires one of the methods that have it. */
typedef struct {
    lw_option_info info;
    lw_option_type type;
    double min_value; /* inclusive, for numbers and integers */
    double max_value;
    const char *jobs;          /* the jobs that use it, as "a|b"; NULL for every job */
    unsigned requirements;     /* LW_NEEDS_* */
    unsigned flags;            /* LW_OPTION_NOT_* */
    const char *default_value; /* as it would be typed; may be NULL */
    size_t field_offset;       /* in bytes, within its group's config struct */
} lw_option_spec;

typedef struct lw_option_group lw_option_group;

/* Another group, whose config struct is a member of this group's. */
typedef struct {
    const lw_option_group *group;
    size_t field_offset; /* in bytes */
} lw_option_subgroup;

/* The options of one config struct. Each option has one spec: share it through a subgroup. */
struct lw_option_group {
    size_t config_size; /* in bytes */
    const lw_option_spec *specs;
    size_t spec_count;
    const lw_option_subgroup *subgroups;
    size_t subgroup_count;
};

#define LW_SPECS(array) .specs = (array), .spec_count = LW_COUNT(array)
#define LW_SUBGROUPS(array) .subgroups = (array), .subgroup_count = LW_COUNT(array)

/* Parses `text` as a value of `spec` and, unless `field` is NULL, stores it there; a string is
 * borrowed. Returns LW_BAD_CALL, with `field` unchanged, if the text is invalid. */
lw_status lw_parse_option_value(const lw_option_spec *spec, const char *text, void *field,
                                lw_error *error);
/* Returns the spec at `index` among those of `group` and its subgroups, or NULL past the last.
 * Unless `field_offset` is NULL, writes the spec's offset within the config struct of `group`. */
const lw_option_spec *lw_option_group_get_spec(const lw_option_group *group, size_t index,
                                               size_t *field_offset);
/* Returns the spec named `name` in `group` or its subgroups; NULL if there is none, or no group. */
const lw_option_spec *lw_option_group_find_spec(const lw_option_group *group, const char *name);

/* Returns the list's value at `index`, or `default_value` if the list is shorter. */
static inline size_t lw_integer_list_get_value(const lw_integer_list *list, size_t index,
                                               size_t default_value) {
    return index < list->value_count ? list->values[index] : default_value;
}
