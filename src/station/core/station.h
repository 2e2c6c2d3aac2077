/* The state that the station's threads share. Its layers are core/ <- connectors/ and http/ <-
 * service/. Unless a comment says "at start-up", any thread may call the functions of core/. */
#pragma once

#include "base/memory.h"
#include "base/text.h"
#include "readers/read_config.h"
#include "store/store.h"

/* The buffer size of a recipe's name, an id or a label, in bytes, including the NUL. */
enum { LW_NAME_SIZE = 256 };
#define LW_MAX_MESSAGE_BYTES ((size_t)32 << 20)
#define LW_MAX_DECOMPRESSED_BYTES ((size_t)256 << 20)

typedef struct lw_station lw_station;

typedef struct {
    const char *store_path;
    const char *recipe_field; /* the column that names a message's recipe; may be NULL */
    double retention_days;    /* of unlabelled records; NAN to keep them */
    double sample_fraction;   /* of the parts that are drawn at random for labelling */
} lw_station_config;

/* Describes lw_station_config. */
extern const lw_option_group lw_station_options;

/* The station's connections to its store. */
typedef enum {
    LW_WRITER_CONNECTION,
    LW_VIEW_CONNECTION,  /* reads for the HTTP API, which must not delay a commit */
    LW_QUEUE_CONNECTION, /* reads for connectors and queues, which the HTTP API must not delay */
} lw_connection_role;

/* Resolves the configuration from `options`, which must outlive the station, and opens the store.
 * Destroy `*station` even after a failure. */
lw_status lw_station_create(const lw_options *options, lw_station **station, lw_error *error);
/* Frees `*station`, which may be NULL, and sets it to NULL. Its threads must have been joined. */
void lw_station_destroy(lw_station **station);

/* The results of these six are borrowed from the station. */
const lw_station_config *lw_station_get_config(const lw_station *station);
const lw_read_config *lw_station_get_read_config(const lw_station *station);
/* Returns the context whose note callback is the station's log. */
const lw_context *lw_station_get_context(const lw_station *station);
lw_store *lw_station_get_store(const lw_station *station, lw_connection_role role);
/* Returns the id that the store keeps for this station. */
const char *lw_station_get_id(const lw_station *station);
/* Returns the context for the work of one request: one thread, and no callbacks. */
const lw_context *lw_station_get_request_context(const lw_station *station);

/* Asks every thread to stop. The first `status` that is not LW_OK, with its `reason`, becomes the
 * exit status. `reason` may be NULL with LW_OK. */
void lw_station_request_stop(lw_station *station, lw_status status, const lw_error *reason);
/* Tests whether a stop was requested. */
bool lw_station_is_stopping(const lw_station *station);
/* Returns the failure that stopped the station, or LW_OK. Its threads must have been joined. */
lw_status lw_station_get_exit_status(const lw_station *station, lw_error *error);
/* Sleeps for `seconds`. Returns false, and possibly earlier, if the station is stopping. */
bool lw_station_sleep(const lw_station *station, double seconds);
