/* The registry of training backends. */
#include "backends/backend.h"

#include <string.h>

/* One entry per backend. The first is the default. */
#define FOR_EACH_BACKEND(X) X(lw_cpu_backend)

#define DECLARE_BACKEND(symbol) extern const lw_backend symbol;
#define LIST_BACKEND(symbol) &(symbol),

FOR_EACH_BACKEND(DECLARE_BACKEND)
static const lw_backend *const backends[] = {FOR_EACH_BACKEND(LIST_BACKEND)};

lw_status lw_find_backend(const char *name, const lw_graph *graph, const lw_backend **backend,
                          lw_error *error) {
    for (size_t i = 0; i < LW_COUNT(backends); i++) {
        if (name && strcmp(name, backends[i]->name) != 0)
            continue;
        if (!backends[i]->supports_graph(graph))
            return lw_fail(error, LW_BAD_DATA,
                           "backend '%s' cannot train this graph of %zu nodes: it lacks the "
                           "forward or backward pass of an operator",
                           backends[i]->name, graph->node_count);
        *backend = backends[i];
        return LW_OK;
    }
    return lw_fail(error, LW_BAD_CALL,
                   "unknown backend '%s': expected a registered backend, such as '%s'", name,
                   backends[0]->name);
}
