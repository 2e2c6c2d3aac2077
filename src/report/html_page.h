/* Reports as self-contained HTML files. The scripts in web/ render a page from the same document
 * that --json prints. */
#pragma once

#include "base/json.h"
#include "config/option.h"

typedef struct {
    const char *path;    /* of the HTML file; NULL to write none */
    const char *command; /* the command line that reproduces the run; may be NULL */
} lw_report_config;

/* --report and --command, which resolve to an lw_report_config. */
extern const lw_option_group lw_report_options;

/* Writes the report to config->path, unless that is NULL. `command_name` selects the page's layout.
 * `charts` holds the data that only the page shows. Both JSON arguments are borrowed, and are NULL
 * if memory ran out while they were built. */
lw_status lw_write_html_report(const char *command_name, const json_t *document,
                               const json_t *charts, const lw_report_config *config,
                               lw_error *error);
/* Appends `template` to `page`, replacing its placeholders with `data`, the shared styles, and the
 * shared scripts followed by the NULL-terminated `scripts`. */
void lw_render_html_page(const char *template, const char *const *scripts, const json_t *data,
                         lw_buffer *page);
