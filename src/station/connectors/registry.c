#include "station/connectors/registry.h"

/* One line for each lw_connector, in the order of the help and of the metrics. */
#define FOR_EACH_CONNECTOR(APPLY)                                                                  \
    APPLY(lw_mqtt_connector)                                                                       \
    APPLY(lw_watch_connector)                                                                      \
    APPLY(lw_stdin_connector)                                                                      \
    APPLY(lw_replay_connector)

#define DECLARE_CONNECTOR(name) extern const lw_connector name;
#define LIST_CONNECTOR(name) &(name),

FOR_EACH_CONNECTOR(DECLARE_CONNECTOR)

static const lw_connector *const connectors[] = {FOR_EACH_CONNECTOR(LIST_CONNECTOR)};

const lw_connector *lw_get_connector(size_t index) {
    return index < LW_COUNT(connectors) ? connectors[index] : NULL;
}
