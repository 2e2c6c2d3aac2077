/* The station: a service that predicts, stores records and retrains. It is a separate library, so
 * that liblinewise needs no network code. docs/station.md describes it. */
#ifndef LINEWISE_STATION_H
#define LINEWISE_STATION_H

#include "linewise.h"

typedef struct {
    bool (*stopping)(void); /* polled several times per second; true stops the station */
    /* Writes a prefix of `bytes`, which are verdicts for watched files and standard input as JSON
     * Lines, and sets `*written_length`. It must not block for much over 0.1 s, and may write 0. */
    lw_status (*write_output)(const char *bytes, size_t length, size_t *written_length,
                              lw_error *error);
    /* Returns how many of the bytes written last may not have reached their reader or their disk
     * yet. The verdicts in those stay in the store's outbox. */
    size_t (*count_unconfirmed_bytes)(void);
} lw_station_hooks;

/* Serves until `hooks.stopping` returns true or, with the option "stdin", until standard input
 * ends. `model_paths` is NULL-terminated. The hooks and the note callback are called from several
 * threads. Ignore SIGPIPE and SIGIO first. */
lw_status lw_serve(const char *const *model_paths, const lw_options *options,
                   lw_station_hooks hooks, lw_error *error);

/* Writes a consistent copy of the store at `path` to `output_path`, which is replaced atomically. A
 * station may be running on the store, but only in another process. */
lw_status lw_back_up_store(const char *path, const char *output_path, const lw_options *options,
                           lw_error *error);

#endif
