/* Parsing of dates and times of day. A time without a zone is in UTC. */
#pragma once

#include "base/string_set.h"

/* In the order of the choices of --dates. */
typedef enum { LW_DATE_ORDER_UNKNOWN = -1, LW_DAY_FIRST, LW_MONTH_FIRST } lw_date_order;

/* `seconds` has one cell per string; strings whose cell is missing are ignored. If one format
 * parses all the others, sets their cells to seconds since the Unix epoch and returns true. Writes
 * to `is_ambiguous` whether both a day-first and a month-first format parse them. */
bool lw_parse_dates(const lw_string_set *strings, lw_date_order order, double *seconds,
                    bool *is_ambiguous);
/* If every non-missing cell is a number such as 20241231, converts them to seconds since the Unix
 * epoch and returns true. */
bool lw_convert_numeric_dates(double *cells, size_t cell_count);
