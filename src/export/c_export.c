/* A model as one C file: its constants, and the library's own sources that evaluate them. */
#include "base/embed.h"
#include "base/file.h"
#include "export/c_constants.h"
#include "export/c_runtime.h"
#include "export/c_tokens.h"
#include "export/dead_code.h"
#include "export/export.h"

LW_EMBED(lw_header_template, LW_ROOT "src/export/templates/header.txt");
LW_EMBED(lw_prelude_text, LW_ROOT "src/export/templates/prelude.txt");
LW_EMBED(lw_overrides_text, LW_ROOT "src/export/templates/overrides.txt");
LW_EMBED(lw_entry_template, LW_ROOT "src/export/templates/entry.txt");

enum { PREFIX_CAPACITY = 64 };

/* In a template, $ stands for the prefix, and @ for the constants with the model's sizes. */
static void expand_template(const char *cursor, const char *prefix, const lw_model *model,
                            lw_buffer *output) {
    for (; *cursor; cursor++) {
        if (*cursor == '@')
            lw_buffer_append_format(output, "%s_INPUTS = %zu, %s_OUTPUTS = %zu", prefix,
                                    model->inference.schema.input_count, prefix,
                                    lw_model_outputs(model));
        else if (*cursor == '$')
            lw_buffer_append_string(output, prefix);
        else
            lw_buffer_append_bytes(output, cursor, 1);
    }
}

/* The first pass finds which kernels the reachable code calls, and the second includes them. */
static lw_status generate_code(const lw_model *model, const lw_c_constants *constants,
                               lw_buffer *code, lw_error *error) {
    for (int pass = 0; pass < 2; pass++) {
        LW_AUTO(lw_buffer_free) lw_buffer sources = {0};
        lw_buffer_append_string(&sources, lw_overrides_text);
        LW_TRY(lw_append_runtime_sources(constants->max_tensor_count, lw_buffer_get_string(code),
                                         &sources, error));
        lw_buffer_append_string(&sources, constants->structs.bytes);
        expand_template(lw_entry_template, constants->prefix, model, &sources);
        LW_TRY(lw_buffer_check_allocation(&sources, error));
        lw_buffer_clear(code);
        LW_TRY(lw_eliminate_dead_code(sources.bytes, code, error));
    }
    return LW_OK;
}

/* Makes an identifier of the file's stem that cannot collide with the library's lw_ names. */
static void derive_prefix(const char *path, char prefix[PREFIX_CAPACITY]) {
    const char *separator = strrchr(path, '/');
    const char *name = separator ? separator + 1 : path;
    bool is_valid = lw_is_c_identifier((lw_c_token){.start = name, .length = 1}) && *name != '_' &&
                    strncmp(name, "lw", 2) != 0;
    lw_format_string(prefix, PREFIX_CAPACITY, "%s%.*s", is_valid ? "" : "model_",
                     (int)(strlen(name) - strlen(".c")), name);
    for (char *character = prefix; *character; character++)
        if (!lw_is_c_identifier_character(*character))
            *character = '_';
}

/* The caller did not name the header, so it replaces only the header of an earlier export. */
static lw_status check_header_path(const char *path, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    size_t signature_length = strcspn(lw_header_template, ".");
    if (!lw_is_regular_file(path))
        return LW_OK;
    LW_TRY(lw_file_read_prefix(path, signature_length, &content, error));
    if (strncmp(lw_buffer_get_string(&content), lw_header_template, signature_length) == 0)
        return LW_OK;
    return lw_fail(error, LW_BAD_CALL,
                   "the export's header would overwrite %s, which linewise did not generate; "
                   "choose another output path",
                   path);
}

lw_status lw_export_c(const lw_model *model, lw_decision_limits limits, const char *path,
                      const lw_context *context, lw_error *error) {
    char prefix[PREFIX_CAPACITY];
    derive_prefix(path, prefix);
    LW_AUTO(lw_c_constants_free) lw_c_constants constants = {.prefix = prefix};
    LW_AUTO(lw_buffer_free) lw_buffer header = {0};
    LW_AUTO(lw_buffer_free) lw_buffer code = {0};
    LW_AUTO(lw_buffer_free) lw_buffer file = {0};
    LW_OWNED char *header_path = lw_copy_string(path);
    if (!header_path)
        return lw_fail_out_of_memory(error);
    header_path[strlen(path) - 1] = 'h';
    LW_TRY(check_header_path(header_path, error));
    LW_TRY(lw_write_c_constants(model, limits, &constants, error));
    LW_TRY(generate_code(model, &constants, &code, error));
    expand_template(lw_header_template, prefix, model, &header);
    LW_TRY(lw_buffer_check_allocation(&header, error));
    const char *sections[] = {header.bytes,           "\n", lw_prelude_text,
                              constants.arrays.bytes, "\n", code.bytes};
    for (size_t index = 0; index < LW_COUNT(sections); index++)
        lw_buffer_append_string(&file, sections[index]);
    LW_TRY(lw_file_write(path, &file, error));
    LW_TRY(lw_file_write(header_path, &header, error));
    lw_log_note(context, "wrote %s and %s, with the function %s_predict", path, header_path,
                prefix);
    lw_log_note(
        context,
        "flash: %zu kB of constants, and up to 40 kB of code; RAM: %zu kB, and up to 4 kB of stack",
        lw_divide_round_up(constants.flash_bytes, 1000),
        lw_divide_round_up(constants.ram_bytes, 1000));
    return LW_OK;
}
