/* The station's id, which names its MQTT session. */
#pragma once

#include "store/store.h"

typedef struct {
    char id[32];
    char original_id[32]; /* the id of the store that this is a copy of; empty if it is no copy */
} lw_station_identity;

/* Reads the id from a store that is open for writing. A copy of a store gets a new id, so that it
 * does not take over the original's session. A store keeps its id on the same machine if it is
 * renamed, or if it is restored to its path. */
lw_status lw_store_load_identity(lw_store *store, lw_station_identity *identity, lw_error *error);
