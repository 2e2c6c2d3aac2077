#include "export/c_tokens.h"

#include <string.h>

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

bool lw_is_c_identifier_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           character == '_' || is_digit(character);
}

lw_c_token lw_read_next_c_token(lw_c_token previous) {
    const char *start = previous.start + previous.length;
    for (start += strspn(start, " \n"); strncmp(start, "/*", 2) == 0 && strstr(start, "*/");
         start += strspn(start, " \n"))
        start = strstr(start, "*/") + 2;
    size_t length = 0;
    while (lw_is_c_identifier_character(start[length]))
        length++;
    if (*start == '"' || *start == '\'') {
        for (length = 1; start[length] && start[length] != *start;)
            length += 1 + (start[length] == '\\');
        length++;
    }
    if (!length)
        length = strncmp(start, "->", 2) == 0 ? 2 : *start != '\0';
    return (lw_c_token){.start = start, .length = length};
}

bool lw_c_tokens_match(lw_c_token first, lw_c_token second) {
    return first.length == second.length && memcmp(first.start, second.start, first.length) == 0;
}

bool lw_c_token_equals(lw_c_token token, const char *text) {
    return lw_c_tokens_match(token, (lw_c_token){.start = text, .length = strlen(text)});
}

bool lw_is_c_identifier(lw_c_token token) {
    return token.length && lw_is_c_identifier_character(*token.start) && !is_digit(*token.start);
}

int lw_get_c_token_nesting(lw_c_token token) {
    return (*token.start == '{' || *token.start == '(') -
           (*token.start == '}' || *token.start == ')');
}
