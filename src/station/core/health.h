/* The health of the station's components. A health fault is a failure during which the station
 * keeps running; /status lists it, and /ready fails while there is one. */
#pragma once

#include "station/core/station.h"

/* A component is identified by the address of its descriptor. */
typedef struct {
    const char *name;             /* the label "part" of the metric linewise_trouble */
    const char *recovery_message; /* logged when a fault ends; may be NULL */
} lw_component;

/* The store. lw_station_create registers it. */
extern const lw_component lw_store_component;

/* Adds a component, at start-up. `initial_fault` is not logged, and may be NULL. */
lw_status lw_register_component(lw_station *station, const lw_component *component,
                                const char *initial_fault, lw_error *error);
/* Sets the fault of a registered component, or clears it if `message` is NULL. Logs each change. */
void lw_set_health_fault(lw_station *station, const lw_component *component, const char *message);
/* Returns the component at `index` in the order of registration, or NULL past the last. */
const lw_component *lw_get_component(const lw_station *station, size_t index);
/* Tests whether a registered component has a fault. Unless `fault` is NULL, copies the message to
 * it, which is empty if there is none. */
bool lw_get_health_fault(lw_station *station, const lw_component *component, lw_error *fault);
