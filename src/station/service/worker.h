/* A thread whose failure stops the station. */
#pragma once

#include "platform/thread.h"
#include "station/core/station.h"

typedef lw_status (*lw_worker_function)(void *argument, lw_error *error);

/* Start it zeroed, and do not move it until it is joined. The members are private. */
typedef struct {
    lw_station *station;
    lw_worker_function function;
    void *argument;
    lw_thread thread;
    bool is_started;
} lw_worker;

/* Runs `function(argument)` on a new thread. Stops `station` if the thread cannot be started. */
void lw_worker_start(lw_worker *worker, lw_station *station, lw_worker_function function,
                     void *argument);
/* Waits for the thread, if it was started. */
void lw_worker_join(lw_worker *worker);
