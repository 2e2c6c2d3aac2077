/* The station's metrics in the Prometheus text format. */
#pragma once

#include "station/core/station.h"

/* Appends the body of /metrics to `text`. */
lw_status lw_format_prometheus_metrics(lw_station *station, lw_buffer *text, lw_error *error);
