/* The registry of file formats. */
#pragma once

#include "readers/reader.h"

/* Returns the first reader that has this `requires_utf8` and matches `content`, or NULL. Some
 * reader matches any UTF-8 content. */
const lw_reader *lw_find_reader(const lw_buffer *content, bool requires_utf8);
/* Tests whether a directory scan selects the file `name`: it has the extension of a reader,
 * optionally followed by ".gz", and is not a README, a license or an office program's lock file. */
bool lw_is_data_file(const char *name);
/* Returns the extensions of all readers, as ".a|.b", for messages. */
lw_short_string lw_format_data_extensions(void);
