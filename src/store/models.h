/* The model versions of each recipe, and the log of which one is active. All functions run within a
 * transaction. Version numbers start at 1 and are unique across recipes. */
#pragma once

#include "base/buffer.h"
#include "store/store.h"

/* Stores the model `file` and returns its version. `origin` is "file" or "retrained".
 * `comparison` is JSON, or NULL. */
int64_t lw_store_insert_model(lw_store *store, const char *recipe, const lw_buffer *file,
                              const char *origin, const char *comparison);
/* Returns the version of `recipe` that has the hash of `file`, or 0. */
int64_t lw_store_find_model(lw_store *store, const char *recipe, const lw_buffer *file);
/* Appends the model file of `version` to `file`; nothing if `recipe` has no such version. */
void lw_store_read_model(lw_store *store, const char *recipe, int64_t version, lw_buffer *file);

typedef enum {
    LW_VERSION_LOADED, /* from a file at start-up */
    LW_VERSION_PROMOTED,
    LW_VERSION_ROLLED_BACK
} lw_activation_cause;

/* Logs that `version` becomes the active version of `recipe`. */
void lw_store_activate_version(lw_store *store, const char *recipe, int64_t version,
                               lw_activation_cause cause);
/* Returns the active version of `recipe`, or 0. */
int64_t lw_store_get_active_version(lw_store *store, const char *recipe);
/* Returns the last version of `recipe` that was activated by LW_VERSION_LOADED, or 0. */
int64_t lw_store_get_last_loaded_version(lw_store *store, const char *recipe);
/* Returns the last record that was stored before the model `version` was, or 0. */
int64_t lw_store_find_last_record_before(lw_store *store, int64_t version);
