#include "inference/diagnostics.h"

void lw_diagnostics_add(lw_diagnostics *diagnostics, lw_validity validity, lw_diagnostic finding) {
    if (validity > diagnostics->validity) {
        diagnostics->validity = validity;
        diagnostics->entry_count = 0;
    }
    if (validity == diagnostics->validity && diagnostics->entry_count < LW_MAX_DIAGNOSTICS)
        diagnostics->entries[diagnostics->entry_count++] = finding;
}

void lw_diagnostics_add_message(lw_diagnostics *diagnostics, lw_validity validity,
                                const char *message) {
    lw_diagnostics_add(diagnostics, validity,
                       (lw_diagnostic){.code = LW_DIAGNOSTIC_MESSAGE, .text = message});
}
