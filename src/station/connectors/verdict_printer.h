/* The output that writes verdicts to standard output, as JSON Lines, through the station's hooks.
 */
#pragma once

#include "linewise_station.h"
#include "station/core/health.h"
#include "station/core/outbox.h"

/* The output's name in the outbox. */
#define LW_PRINTER_OUTPUT "stdout"

extern const lw_component lw_printer_component;

typedef struct {
    lw_station *station;
    lw_station_hooks hooks;
    bool stops_on_failure; /* as a filter in a pipeline does; otherwise a failure is a health fault
                            */
    atomic_bool is_closed; /* set by another thread, which then calls lw_wake_outputs */
} lw_printer_config;

/* Delivers the output's verdicts until `config->is_closed`. Runs on its own thread. */
lw_status lw_print_verdicts(const lw_printer_config *config, lw_error *error);
