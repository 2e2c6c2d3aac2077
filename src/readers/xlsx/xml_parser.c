#include "readers/xlsx/xml_parser.h"

#include "base/file.h"
#include "base/memory.h"

#include <expat.h>
#include <string.h>

enum { CHUNK_SIZE = 1 << 16, MAX_ELEMENT_DEPTH = 64 };

typedef struct {
    lw_xml_handler handler;
    XML_Parser parser;
    zip_file_t *file;
    lw_buffer text;
    size_t depth;
} parser_state;

static void free_parser_state(parser_state *state) {
    if (state->parser)
        XML_ParserFree(state->parser);
    if (state->file)
        zip_fclose(state->file);
    lw_buffer_free(&state->text);
}

static const char *strip_namespace_prefix(const char *name) {
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

const char *lw_get_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(strip_namespace_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

static void handle_start_element(void *user_data, const char *name, const char **attributes) {
    parser_state *state = user_data;
    lw_buffer_clear(&state->text);
    if (++state->depth > MAX_ELEMENT_DEPTH || *state->handler.status != LW_OK)
        XML_StopParser(state->parser, XML_FALSE);
    else if (state->handler.start_element)
        state->handler.start_element(state->handler.user_data, strip_namespace_prefix(name),
                                     attributes);
}

static void handle_end_element(void *user_data, const char *name) {
    parser_state *state = user_data;
    state->depth--;
    if (state->handler.end_element && *state->handler.status == LW_OK)
        state->handler.end_element(state->handler.user_data, strip_namespace_prefix(name),
                                   lw_buffer_get_string(&state->text));
}

static void handle_character_data(void *user_data, const char *text, int length) {
    lw_buffer_append_bytes(&((parser_state *)user_data)->text, text, (size_t)length);
}

lw_status lw_parse_xml_part(zip_t *archive, const char *part_name, lw_xml_handler handler,
                            const char *path, lw_error *error) {
    zip_stat_t part_info;
    if (zip_stat(archive, part_name, ZIP_FL_NOCASE, &part_info) != 0)
        return LW_OK;
    LW_AUTO(free_parser_state)
    parser_state state = {.handler = handler,
                          .parser = XML_ParserCreate(NULL),
                          .file = zip_fopen_index(archive, part_info.index, 0)};
    if (!state.parser)
        return lw_fail_out_of_memory(error);
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, handle_start_element, handle_end_element);
    XML_SetCharacterDataHandler(state.parser, handle_character_data);
    LW_TRY(lw_check_decompressed_size(path, part_info.comp_size, part_info.size, error));
    for (zip_int64_t read_size = 1, total_size = 0; read_size > 0; total_size += read_size) {
        void *buffer = XML_GetBuffer(state.parser, CHUNK_SIZE);
        read_size = state.file && buffer ? zip_fread(state.file, buffer, CHUNK_SIZE) : -1;
        bool is_parsed = read_size >= 0 && (zip_uint64_t)total_size <= part_info.size &&
                         XML_ParseBuffer(state.parser, (int)read_size, !read_size) == XML_STATUS_OK;
        if (*handler.status != LW_OK)
            return *handler.status;
        if (!is_parsed)
            return lw_fail(error, LW_BAD_DATA,
                           "%s: cannot parse the workbook part %s: it is corrupt or encrypted",
                           path, part_name);
    }
    return lw_buffer_check_allocation(&state.text, error);
}
