/* Thread-safe calendar conversions that depend on neither the time zone nor the locale. */
#pragma once

#include <stdbool.h>
#include <time.h>

/* Converts seconds since the Unix epoch to UTC `fields`. Returns false if the year overflows. */
bool lw_convert_unix_to_utc(time_t unix_seconds, struct tm *fields);
/* Converts UTC `fields` to seconds since the Unix epoch, and normalizes fields that are out of
 * range: 31 April becomes 1 May. */
time_t lw_convert_utc_to_unix(struct tm *fields);
/* Parses a prefix of `text` like strptime in the C locale, changing only the `fields` that `format`
 * names. Returns the first unparsed character, or NULL on a mismatch. Unless `utc_offset_seconds`
 * is NULL, it receives the value of %z, or 0 if `format` has none. */
const char *lw_parse_calendar_fields(const char *text, const char *format, struct tm *fields,
                                     long *utc_offset_seconds);
