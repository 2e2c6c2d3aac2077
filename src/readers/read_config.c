#include "readers/read_config.h"

#include <string.h>

static const lw_option_spec specs[] = {
    {.info = {"labels", "FILE",
              "a table with one row per curve, joined on the curve's id or its file's stem",
              LW_FOR_INSPECT | LW_FOR_TRAIN | LW_FOR_EVALUATE},
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_read_config, label_path)},
    {.info = {"recipe", "NAME", "the recipe to read from a station's store that has several",
              (LW_FOR_READING & ~LW_FOR_SERVE) | LW_FOR_EXPORT},
     .field_offset = offsetof(lw_read_config, recipe)},
    {.info = {"sheet", "NAME",
              "the worksheet of an XLSX file, by name or number (default: the one with the table)",
              LW_FOR_READING},
     .field_offset = offsetof(lw_read_config, sheet)},
    {.info = {"encoding", "NAME",
              "the character encoding of text files, such as GBK (default: detected)",
              LW_FOR_READING},
     .field_offset = offsetof(lw_read_config, encoding)},
    {.info = {"separator", "tab|semicolon|bar|comma|space",
              "the column separator of text files (default: detected)", LW_FOR_READING},
     .type = LW_OPTION_CHOICE,
     .field_offset = offsetof(lw_read_config, separator)},
    {.info = {"decimal", "point|comma", "the decimal mark (default: detected)", LW_FOR_READING},
     .type = LW_OPTION_CHOICE,
     .field_offset = offsetof(lw_read_config, decimal_mark)},
    {.info = {"dates", "day-first|month-first", "the field order of dates such as 01/02/2024",
              LW_FOR_READING},
     .type = LW_OPTION_CHOICE,
     .field_offset = offsetof(lw_read_config, date_order)}};

static const lw_option_subgroup subgroups[] = {
    {.group = &lw_role_options, .field_offset = offsetof(lw_read_config, roles)}};

const lw_option_group lw_read_options = {
    .config_size = sizeof(lw_read_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};

lw_read_config lw_resolve_read_config(const lw_options *options) {
    lw_read_config config;
    lw_resolve_config(&lw_read_options, NULL, options, &config);
    if (options) {
        config.attachments = options->attachments;
        config.attachment_count = options->attachment_count;
    }
    return config;
}

const lw_attachment *lw_find_attachment(const lw_read_config *config, const char *path) {
    for (size_t index = 0; index < config->attachment_count; index++)
        if (strcmp(config->attachments[index].name, path) == 0)
            return &config->attachments[index];
    return NULL;
}
