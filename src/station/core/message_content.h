/* Makes a message's bytes available to the readers, as a file in memory. */
#pragma once

#include "station/core/station.h"

/* Start it zeroed, and do not move it. */
typedef struct {
    lw_read_config read_config; /* reads the content under the name of `attachment` */
    lw_attachment attachment;
    lw_buffer decompressed;
} lw_message_content;

/* Attaches `bytes`, decompressed if they are gzip data, to a copy of `base_config` under `name`.
 * All three must outlive `content`. */
lw_status lw_message_content_init(lw_message_content *content, const lw_read_config *base_config,
                                  const char *name, const lw_buffer *bytes, lw_error *error);
/* Frees the decompressed bytes. */
void lw_message_content_free(lw_message_content *content);
