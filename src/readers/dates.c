#include "readers/dates.h"

#include "base/number.h"
#include "data/table.h"
#include "platform/calendar.h"

typedef struct {
    const char *pattern; /* for strptime */
    lw_date_order order; /* LW_DATE_ORDER_UNKNOWN if the pattern is unambiguous */
} date_format;

static const date_format date_formats[] = {
    {"%Y-%m-%d", LW_DATE_ORDER_UNKNOWN},  {"%Y/%m/%d", LW_DATE_ORDER_UNKNOWN},
    {"%Y.%m.%d", LW_DATE_ORDER_UNKNOWN},  {"%Y年%m月%d日", LW_DATE_ORDER_UNKNOWN},
    {"%Y-%m", LW_DATE_ORDER_UNKNOWN},     {"%b %Y", LW_DATE_ORDER_UNKNOWN},
    {"%m/%Y", LW_DATE_ORDER_UNKNOWN},     {"%d.%m.%Y", LW_DATE_ORDER_UNKNOWN},
    {"%d.%m.%y", LW_DATE_ORDER_UNKNOWN},  {"%d %b %Y", LW_DATE_ORDER_UNKNOWN},
    {"%d-%b-%Y", LW_DATE_ORDER_UNKNOWN},  {"%d-%b-%y", LW_DATE_ORDER_UNKNOWN},
    {"%b %d, %Y", LW_DATE_ORDER_UNKNOWN}, {"%b %d %Y", LW_DATE_ORDER_UNKNOWN},
    {"%d/%m/%Y", LW_DAY_FIRST},           {"%d-%m-%Y", LW_DAY_FIRST},
    {"%d/%m/%y", LW_DAY_FIRST},           {"%m/%d/%Y", LW_MONTH_FIRST},
    {"%m-%d-%Y", LW_MONTH_FIRST},         {"%m/%d/%y", LW_MONTH_FIRST},
    {"", LW_DATE_ORDER_UNKNOWN} /* a time of day without a date */
};

/* If `*text` starts with `pattern`, updates `fields` and advances `*text`. */
static bool consume_pattern(const char **text, const char *pattern, struct tm *fields) {
    struct tm parsed_fields = *fields;
    const char *remainder = lw_parse_calendar_fields(*text, pattern, &parsed_fields, NULL);
    if (!remainder)
        return false;
    *text = remainder;
    *fields = parsed_fields;
    return true;
}

/* Parses "14:05", "2:05:09 PM" or "14:05:09.25+01:00" to seconds after midnight UTC. */
static bool parse_time_of_day(const char *text, double *seconds) {
    struct tm fields = {0};
    if (!consume_pattern(&text, "%H:%M:%S", &fields) && !consume_pattern(&text, "%H:%M", &fields))
        return false;
    *seconds = 0;
    if (*text == '.' || *text == ',') {
        size_t length = 1 + strspn(text + 1, "0123456789");
        if (!lw_number_parse(text, length, *text, seconds))
            return false;
        text += length;
    }
    text += strspn(text, " ");
    long utc_offset_seconds = 0;
    if (lw_matches_keyword(text, strlen(text), "am|pm")) {
        fields.tm_hour = fields.tm_hour % 12 + (*text == 'p' || *text == 'P' ? 12 : 0);
    } else if (!lw_matches_keyword(text, strlen(text), "|utc|gmt")) {
        const char *remainder = lw_parse_calendar_fields(text, "%z", &fields, &utc_offset_seconds);
        if (!remainder || *remainder)
            return false;
    }
    *seconds +=
        (double)(fields.tm_hour * 3600L + fields.tm_min * 60L + fields.tm_sec - utc_offset_seconds);
    return true;
}

/* Parses a date in `pattern`, optionally followed by a time of day. */
static bool parse_timestamp(const char *text, const char *pattern, double *seconds) {
    if (!*pattern)
        return parse_time_of_day(text, seconds);
    struct tm fields = {.tm_mday = 1};
    if (!consume_pattern(&text, pattern, &fields) || fields.tm_year < -100)
        return false;
    int day = fields.tm_mday;
    double midnight = (double)lw_convert_utc_to_unix(&fields);
    *seconds = 0;
    if (fields.tm_mday != day || /* normalized, so the month has no such day */
        (*text && (!strchr(" T,", *text) || !parse_time_of_day(text + 1, seconds))))
        return false;
    *seconds += midnight;
    return true;
}

/* Tests whether `pattern` parses all non-missing strings. Writes to `seconds` if `stores_values`.
 */
static bool parse_timestamps(const lw_string_set *strings, const char *pattern, double *seconds,
                             bool stores_values) {
    for (size_t i = 0; i < strings->count; i++) {
        if (lw_cell_is_missing(seconds[i]))
            continue;
        double value;
        if (!parse_timestamp(lw_string_set_get(strings, i), pattern, &value))
            return false;
        if (stores_values)
            seconds[i] = value;
    }
    return true;
}

bool lw_parse_dates(const lw_string_set *strings, lw_date_order order, double *seconds,
                    bool *is_ambiguous) {
    const date_format *match = NULL;
    *is_ambiguous = false;
    for (const date_format *format = date_formats; format < date_formats + LW_COUNT(date_formats);
         format++) {
        bool is_excluded = order != LW_DATE_ORDER_UNKNOWN &&
                           format->order != LW_DATE_ORDER_UNKNOWN && format->order != order;
        bool may_conflict =
            match && match->order == LW_DAY_FIRST && format->order == LW_MONTH_FIRST;
        if (is_excluded || (match && !may_conflict) ||
            !parse_timestamps(strings, format->pattern, seconds, false))
            continue;
        *is_ambiguous = match != NULL;
        match = match ? match : format;
    }
    return match && parse_timestamps(strings, match->pattern, seconds, true);
}

static bool parse_numeric_date(double number, double *seconds) {
    return number >= 19700101 && number < 21000000 && number == floor(number) &&
           parse_timestamp(lw_format_short_number(number).text, "%Y%m%d", seconds);
}

bool lw_convert_numeric_dates(double *cells, size_t cell_count) {
    size_t date_count = 0;
    double seconds;
    for (size_t i = 0; i < cell_count; i++) {
        if (lw_cell_is_missing(cells[i]))
            continue;
        if (!parse_numeric_date(cells[i], &seconds))
            return false;
        date_count++;
    }
    for (size_t i = 0; i < cell_count; i++)
        if (parse_numeric_date(cells[i], &seconds))
            cells[i] = seconds;
    return date_count > 0;
}
