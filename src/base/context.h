/* What every long computation receives: a thread count, a seed, and the caller's callbacks.
 * Every function here accepts a NULL context, which has the defaults and no callbacks. */
#pragma once

#include "base/random.h"
#include "base/status.h"

/* A zeroed context has the defaults and no callbacks. */
typedef struct {
    size_t thread_count; /* 0 for one thread per core */
    bool has_seed;       /* false for the default seed, 1 */
    uint64_t seed;
    lw_progress_callback progress_callback; /* may be NULL */
    lw_note_callback note_callback;         /* may be NULL */
    void *user_data;                        /* passed to both callbacks; not owned */
} lw_context;

/* Returns the number of threads to use, at least 1. */
size_t lw_get_thread_count(const lw_context *context);
/* Returns the generator of the seed's stream number `stream`. Streams are independent. */
lw_random lw_create_random(const lw_context *context, uint64_t stream);
/* Reports that `completed_fraction` (0 to 1) of `stage` is done; `detail` may be empty. Returns
 * LW_CANCELLED if the caller asks to stop. Not for worker threads. */
lw_status lw_report_progress(const lw_context *context, const char *stage,
                             double completed_fraction, const char *detail, lw_error *error);
/* Passes one printf-formatted sentence for the user to the note callback. */
void lw_log_note(const lw_context *context, const char *format, ...) LW_PRINTF(2, 3);
