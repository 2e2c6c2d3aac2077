/* Streams the XML parts of a zip archive, with libzip and expat. */
#pragma once

#include "base/text.h"

#include <zip.h>

/* Either callback may be NULL. Element names have no namespace prefix. */
typedef struct {
    void (*start_element)(void *user_data, const char *name, const char **attributes);
    /* `text` is the character data since the last start tag. */
    void (*end_element)(void *user_data, const char *name, const char *text);
    void *user_data;
    const lw_status *status; /* set by the callbacks; parsing stops unless it is LW_OK */
} lw_xml_handler;

/* Parses the archive member `part_name`; does nothing if it is absent. `path` is for messages. */
lw_status lw_parse_xml_part(zip_t *archive, const char *part_name, lw_xml_handler handler,
                            const char *path, lw_error *error);
/* Returns the value of the attribute `name`, ignoring its namespace prefix; "" if it is absent. */
const char *lw_get_xml_attribute(const char **attributes, const char *name);
