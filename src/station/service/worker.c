#include "station/service/worker.h"

static void run_worker(void *argument) {
    const lw_worker *worker = argument;
    lw_error error;
    lw_status status = worker->function(worker->argument, &error);
    if (status != LW_OK)
        lw_station_request_stop(worker->station, status, &error);
}

void lw_worker_start(lw_worker *worker, lw_station *station, lw_worker_function function,
                     void *argument) {
    *worker = (lw_worker){.station = station, .function = function, .argument = argument};
    worker->is_started = lw_thread_start(&worker->thread, run_worker, worker);
    if (worker->is_started)
        return;
    lw_error error;
    lw_error_set_from_errno(&error, "start", "a thread");
    lw_station_request_stop(station, LW_NO_MEMORY, &error);
}

void lw_worker_join(lw_worker *worker) {
    if (worker->is_started)
        lw_thread_join(&worker->thread);
    worker->is_started = false;
}
