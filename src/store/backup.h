/* Online backups of a store. */
#pragma once

#include "base/context.h"

/* Writes a consistent snapshot of the store at `path` to `output_path`, while a station in another
 * process may be writing to it. `output_path` is replaced atomically. */
lw_status lw_store_write_backup(const char *path, const char *output_path,
                                const lw_context *context, lw_error *error);
