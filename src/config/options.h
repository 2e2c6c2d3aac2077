/* The option values that a caller specified, and their conversion to typed config structs.
 * A `const lw_options *` may be NULL, which specifies nothing. */
#pragma once

#include "base/context.h"
#include "config/option.h"

enum { LW_MAX_ATTACHMENTS = 8 };

typedef struct {
    const lw_option_spec *spec; /* NULL in a model's saved options */
    char *name;                 /* owned */
    char *text;                 /* owned; the value as it was typed */
    char *search_values;        /* owned; in a search, all the values, of which `text` is one */
} lw_option_entry;

/* Data in memory under the name of a file: bytes, columns, or a table. None of it is owned. */
typedef struct {
    const char *name;
    const char *bytes;
    size_t length; /* of `bytes` */
    const lw_array *arrays;
    size_t column_count; /* of `arrays` */
    size_t row_count;
    const struct lw_table *table;
} lw_attachment;

/* A zeroed one is empty. A copy by value borrows the entries, and may only gain attachments. */
struct lw_options {
    lw_option_entry *entries; /* in the order of specification */
    size_t entry_count;
    size_t entry_capacity;
    lw_attachment attachments[LW_MAX_ATTACHMENTS];
    size_t attachment_count;
    lw_context context; /* the callbacks, and the values of --seed and --threads */
};

/* The options that the calls which read data share. */
#define LW_FOR_READING                                                                             \
    (LW_FOR_INSPECT | LW_FOR_TRAIN | LW_FOR_PREDICT | LW_FOR_EVALUATE | LW_FOR_RANK |              \
     LW_FOR_MATCH | LW_FOR_CASES | LW_FOR_SERVE)

/* --seed and --threads, which set the context. */
extern const lw_option_group lw_context_options;

/* Fills `config`, the struct that `group` describes, by the precedence default < `saved` <
 * `specified`. Other members are zeroed. Strings are borrowed from the two. A saved value that is
 * invalid in this version is skipped; specified values were validated when they were set. */
void lw_resolve_config(const lw_option_group *group, const lw_options *saved,
                       const lw_options *specified, void *config);
/* Returns the context, borrowed from `options`. */
const lw_context *lw_options_get_context(const lw_options *options);

/* Validates `text` against `spec`, and sets or replaces that option with a copy of it. */
lw_status lw_options_set_value(lw_options *options, const lw_option_spec *spec, const char *text,
                               lw_error *error);
/* Sets or replaces the option `name` with a copy of `text`, unvalidated: for saved options. */
lw_status lw_options_set_saved_value(lw_options *options, const char *name, const char *text,
                                     lw_error *error);
/* Returns the entry of the option `name`, borrowed; NULL if it was not specified. */
const lw_option_entry *lw_options_find_entry(const lw_options *options, const char *name);
/* Removes the option if it was specified, and keeps the order of the others. */
void lw_options_remove(lw_options *options, const lw_option_spec *spec);

/* Adds an attachment, or replaces the one of the same name. */
lw_status lw_options_add_attachment(lw_options *options, lw_attachment attachment, lw_error *error);
/* Returns the attachment named `path`, borrowed; NULL if there is none. */
const lw_attachment *lw_options_find_attachment(const lw_options *options, const char *path);
