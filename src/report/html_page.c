#include "report/html_page.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/memory.h"

#include <string.h>

static const lw_option_spec specs[] = {
    {.info = {"report", "PAGE",
              "write a report to this HTML file (train: beside the model by default)",
              LW_FOR_TRAIN | LW_FOR_PREDICT | LW_FOR_EVALUATE | LW_FOR_RANK | LW_FOR_MATCH |
                  LW_FOR_RETRIEVE},
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_report_config, path)},
    {.info = {"command", "TEXT", "the command line that the report shows to reproduce the run", 0},
     .field_offset = offsetof(lw_report_config, command)}};
const lw_option_group lw_report_options = {.config_size = sizeof(lw_report_config),
                                           LW_SPECS(specs)};

LW_EMBED(lw_chart_js, LW_CHART_JS);
LW_EMBED(lw_style_css, LW_ROOT "web/style.css");
LW_EMBED(lw_draw_js, LW_ROOT "web/draw.js");
LW_EMBED(lw_jobs_js, LW_ROOT "web/jobs.js");
LW_EMBED(lw_report_js, LW_ROOT "web/report.js");
LW_EMBED(lw_report_html, LW_ROOT "web/report.html");

/* In JSON, "<" occurs only in strings, where its escape is equivalent and cannot end the script. */
static void append_escaped_json(const json_t *data, lw_buffer *page) {
    LW_AUTO(lw_buffer_free) lw_buffer json = {0};
    lw_json_dump(data, JSON_COMPACT | JSON_REAL_PRECISION(15), &json);
    page->failed |= json.failed;
    for (const char *cursor = lw_buffer_get_string(&json); *cursor; cursor += *cursor == '<') {
        size_t length = strcspn(cursor, "<");
        lw_buffer_append_bytes(page, cursor, length);
        cursor += length;
        lw_buffer_append_string(page, *cursor ? "\\u003c" : "");
    }
}

static void append_scripts(const char *const *page_scripts, lw_buffer *page) {
    lw_buffer_append_format(page, "%s\n%s\n%s", lw_chart_js, lw_draw_js, lw_jobs_js);
    for (; *page_scripts; page_scripts++)
        lw_buffer_append_format(page, "\n%s", *page_scripts);
}

void lw_render_html_page(const char *template, const char *const *scripts, const json_t *data,
                         lw_buffer *page) {
    for (const char *placeholder; (placeholder = strstr(template, "/*{"));) {
        lw_buffer_append_bytes(page, template, (size_t)(placeholder - template));
        if (strncmp(placeholder, "/*{data}", strlen("/*{data}")) == 0)
            append_escaped_json(data, page);
        else if (strncmp(placeholder, "/*{style}", strlen("/*{style}")) == 0)
            lw_buffer_append_string(page, lw_style_css);
        else
            append_scripts(scripts, page);
        template = strstr(placeholder, "*/") + 2;
    }
    lw_buffer_append_string(page, template);
}

lw_status lw_write_html_report(const char *command_name, const json_t *document,
                               const json_t *charts, const lw_report_config *config,
                               lw_error *error) {
    if (!config->path)
        return LW_OK;
    const char *command = config->command ? config->command : "";
    json_auto_t *data = json_pack("{ss ss ss sO sO}", "kind", command_name, "version", lw_version(),
                                  "command", lw_is_utf8(command, strlen(command)) ? command : "",
                                  "document", document, "charts", charts);
    LW_AUTO(lw_buffer_free) lw_buffer page = {.failed = !data};
    lw_render_html_page(lw_report_html, (const char *[]){lw_report_js, NULL}, data, &page);
    return lw_file_write(config->path, &page, error);
}
