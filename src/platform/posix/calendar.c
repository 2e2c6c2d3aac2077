#include "platform/calendar.h"

#include <locale.h>

bool lw_convert_unix_to_utc(time_t unix_seconds, struct tm *fields) {
    return gmtime_r(&unix_seconds, fields) != NULL;
}

time_t lw_convert_utc_to_unix(struct tm *fields) {
    return timegm(fields);
}

const char *lw_parse_calendar_fields(const char *text, const char *format, struct tm *fields,
                                     long *utc_offset_seconds) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* glibc does not allocate it */
    if (!c_locale)
        return NULL;
    fields->tm_gmtoff = 0;
    const char *remainder = strptime_l(text, format, fields, c_locale);
    freelocale(c_locale);
    if (utc_offset_seconds)
        *utc_offset_seconds = fields->tm_gmtoff;
    return remainder;
}
