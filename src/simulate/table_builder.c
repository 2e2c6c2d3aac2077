/* Helpers with which the simulators fill their tables. */
#include "simulate/simulator.h"

bool lw_add_simulated_columns(lw_table *table, const char *const *names) {
    for (; *names; names++)
        if (!lw_table_add_column(table, *names))
            return false;
    return true;
}

bool lw_add_simulated_row(lw_table *table, const char *const *strings, size_t string_count,
                          const double *numbers, const double *resolutions) {
    size_t row = table->row_count;
    if (!lw_table_add_rows(table, 1))
        return false;
    for (size_t i = 0; i < string_count; i++)
        if (!lw_column_set_string(&table->columns[i], row, strings[i], strlen(strings[i])))
            return false;
    for (size_t i = 0; i + string_count < table->column_count; i++)
        table->columns[string_count + i].cells[row] =
            round(numbers[i] * resolutions[i]) / resolutions[i];
    return true;
}
