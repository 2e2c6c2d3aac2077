#include "base/number.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

bool lw_number_parse(const char *text, size_t length, char decimal_separator, double *value) {
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-')
        text++;
    fast_float::parse_options options(fast_float::chars_format::general, decimal_separator);
    auto result = fast_float::from_chars_advanced(text, end, *value, options);
    return result.ec != std::errc::invalid_argument && result.ptr == end;
}

size_t lw_number_format(double value, char text[LW_NUMBER_BUFFER_SIZE]) {
    char *buffer_end = text + LW_NUMBER_BUFFER_SIZE - 1;
    double magnitude = std::fabs(value);
    bool use_fixed_notation = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e15);
    auto format = use_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific;
    char *end = std::to_chars(text, buffer_end, value == 0 ? 0.0 : value, format).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
