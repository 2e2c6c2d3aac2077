/* The list of connectors. */
#pragma once

#include "station/core/connector.h"

/* Returns the connector at `index`, or NULL past the last. */
const lw_connector *lw_get_connector(size_t index);
