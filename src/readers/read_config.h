/* The options that control how data is read. */
#pragma once

#include "config/options.h"
#include "data/role_config.h"
#include "readers/dates.h"

/* The enumerators are in the order of the options' choices. */
typedef enum {
    LW_SEPARATOR_AUTO = -1,
    LW_SEPARATOR_TAB,
    LW_SEPARATOR_SEMICOLON,
    LW_SEPARATOR_BAR,
    LW_SEPARATOR_COMMA,
    LW_SEPARATOR_SPACE
} lw_separator;

typedef enum { LW_DECIMAL_AUTO = -1, LW_DECIMAL_POINT, LW_DECIMAL_COMMA } lw_decimal_mark;

/* Create it with lw_resolve_read_config. Every pointer is borrowed, and a string is NULL if its
 * option is not specified. */
typedef struct {
    lw_role_config roles;
    const char *label_path; /* --labels */
    const char *recipe;     /* whose records to read from a station's store */
    const char *sheet;      /* a worksheet's name, or its number from 1 */
    const char *encoding;   /* an iconv encoding name */
    lw_separator separator;
    lw_decimal_mark decimal_mark;
    lw_date_order date_order;
    const lw_attachment *attachments; /* data in memory, read instead of the files of their names */
    size_t attachment_count;
} lw_read_config;

/* Describes lw_read_config, without its attachments. */
extern const lw_option_group lw_read_options;

/* Returns the config that `options` specifies, with its attachments; the defaults if it is NULL.
 * The result borrows from `options`. */
lw_read_config lw_resolve_read_config(const lw_options *options);
/* Returns the attachment named `path`, borrowed; NULL if there is none. */
const lw_attachment *lw_find_attachment(const lw_read_config *config, const char *path);
