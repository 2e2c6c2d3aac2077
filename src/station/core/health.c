#include "station/core/health.h"

#include "station/core/station_state.h"

#include <string.h>

const lw_component lw_store_component = {.name = "store",
                                         .recovery_message = "the store has recovered"};

static lw_error *find_fault(const lw_station *station, const lw_component *component) {
    lw_component_health *health = station->components;
    while (health->component != component)
        health++;
    return &health->fault;
}

lw_status lw_register_component(lw_station *station, const lw_component *component,
                                const char *initial_fault, lw_error *error) {
    if (!lw_reserve_capacity(&station->components, &station->component_capacity,
                             station->component_count + 1, sizeof *station->components))
        return lw_fail_out_of_memory(error);
    lw_component_health *health = &station->components[station->component_count++];
    health->component = component;
    lw_error_set_message(&health->fault, "%s", initial_fault ? initial_fault : "");
    return LW_OK;
}

void lw_set_health_fault(lw_station *station, const lw_component *component, const char *message) {
    lw_mutex_lock(&station->mutex);
    lw_error *fault = find_fault(station, component);
    bool has_changed = strcmp(fault->message, message ? message : "") != 0;
    if (has_changed)
        lw_format_string(fault->message, sizeof fault->message, "%s", message ? message : "");
    lw_mutex_unlock(&station->mutex);
    const char *note = message ? message : component->recovery_message;
    if (has_changed && note)
        lw_log_note(station->context, "%s", note);
}

const lw_component *lw_get_component(const lw_station *station, size_t index) {
    return index < station->component_count ? station->components[index].component : NULL;
}

bool lw_get_health_fault(lw_station *station, const lw_component *component, lw_error *fault) {
    lw_mutex_lock(&station->mutex);
    const lw_error *current_fault = find_fault(station, component);
    bool has_fault = *current_fault->message != '\0';
    if (fault)
        *fault = *current_fault;
    lw_mutex_unlock(&station->mutex);
    return has_fault;
}
