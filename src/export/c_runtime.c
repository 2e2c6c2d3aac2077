#include "export/c_runtime.h"

#include "base/embed.h"
#include "base/format.h"
#include "export/c_tokens.h"

#include <string.h>

LW_EMBED(lw_runtime_text, LW_GENERATED "runtime.txt");

static const char tensor_limit_prefix[] = "LW_MAX_NODE_TENSORS = ";
static const char kernel_table_prefix[] = "\nconst lw_kernels LW_SET_SYMBOL = {";
static const char operator_prefix[] = "\nconst lw_operator ";
static const char file_prefix[] = "\n#file ";

/* Sets `*end` to the character after the first `pattern` in `text`. */
static lw_status skip_past_pattern(const char *text, const char *pattern, const char **end,
                                   lw_error *error) {
    const char *match = strstr(text, pattern);
    if (!match)
        return lw_fail(error, LW_BAD_CALL,
                       "cannot export to C: expected '%s' in the embedded runtime sources",
                       pattern + (*pattern == '\n'));
    *end = match + strlen(pattern);
    return LW_OK;
}

/* One `.name = value` of a designated initializer. */
typedef struct {
    lw_c_token name;
    lw_c_token value;      /* all of its text */
    lw_c_token terminator; /* the comma or brace after it */
} initializer_member;

/* Advances `member` to the next one of its initializer; returns false past the last. To start, set
 * its terminator to the initializer's opening brace. */
static bool read_next_member(initializer_member *member) {
    lw_c_token dot = lw_read_next_c_token(member->terminator);
    if (lw_c_token_equals(member->terminator, "}") || !lw_c_token_equals(dot, "."))
        return false;
    member->name = lw_read_next_c_token(dot);
    lw_c_token token = lw_read_next_c_token(lw_read_next_c_token(member->name));
    member->value = token;
    for (int depth = 0; token.length && (depth || !strchr(",}", *token.start));
         token = lw_read_next_c_token(token)) {
        depth += lw_get_c_token_nesting(token);
        member->value.length = (size_t)(token.start - member->value.start) + token.length;
    }
    member->terminator = token;
    return true;
}

/* Returns the value of `.name` in the initializer that opens at `brace`; empty if it has none. */
static lw_c_token find_member_value(const char *brace, const char *name) {
    initializer_member member = {.terminator = {.start = brace, .length = 1}};
    while (read_next_member(&member))
        if (lw_c_token_equals(member.name, name))
            return member.value;
    return (lw_c_token){.start = brace};
}

static bool is_member_accessed(const char *code, lw_c_token name) {
    for (const char *arrow = strstr(code, "->"); arrow; arrow = strstr(arrow + 1, "->"))
        if (lw_c_tokens_match(lw_read_next_c_token((lw_c_token){.start = arrow, .length = 2}),
                              name))
            return true;
    return false;
}

static void append_kernel_table(const char *brace, const char *callers, lw_buffer *sources) {
    initializer_member member = {.terminator = {.start = brace, .length = 1}};
    lw_buffer_append_string(
        sources, "\nstatic const lw_kernels lw_plain_kernels = {\n    .name = \"plain\",\n");
    while (read_next_member(&member))
        if (!lw_c_token_equals(member.name, "name") && is_member_accessed(callers, member.name))
            lw_buffer_append_format(sources, "    .%.*s = %.*s,\n", (int)member.name.length,
                                    member.name.start, (int)member.value.length,
                                    member.value.start);
    lw_buffer_append_string(sources, "};");
}

lw_status lw_append_runtime_sources(size_t max_tensor_count, const char *callers,
                                    lw_buffer *sources, lw_error *error) {
    const char *tensor_limit;
    const char *table_body;
    const char *table_end;
    LW_TRY(skip_past_pattern(lw_runtime_text, tensor_limit_prefix, &tensor_limit, error));
    LW_TRY(skip_past_pattern(tensor_limit, kernel_table_prefix, &table_body, error));
    LW_TRY(skip_past_pattern(table_body, "};", &table_end, error));
    const char *after_limit = tensor_limit + strspn(tensor_limit, "0123456789");
    lw_buffer_append_bytes(sources, lw_runtime_text, (size_t)(tensor_limit - lw_runtime_text));
    lw_buffer_append_format(sources, "%zu", max_tensor_count);
    lw_buffer_append_bytes(sources, after_limit,
                           (size_t)(table_body - after_limit) - strlen(kernel_table_prefix));
    append_kernel_table(table_body - 1, callers, sources);
    lw_buffer_append_string(sources, table_end);
    return LW_OK;
}

/* Returns the line "#file PATH" that precedes `position` in the runtime's text. */
static const char *find_file_marker(const char *position) {
    while (position > lw_runtime_text &&
           strncmp(position - 1, file_prefix, strlen(file_prefix)) != 0)
        position--;
    return position;
}

lw_status lw_append_forward_operator(const lw_operator *op, const char *symbol, lw_buffer *sources,
                                     lw_error *error) {
    char quoted_name[80];
    lw_format_string(quoted_name, sizeof quoted_name, "\"%s\"", op->name);
    for (const char *definition = strstr(lw_runtime_text, operator_prefix); definition;
         definition = strstr(definition + 1, operator_prefix)) {
        const char *brace = definition + strcspn(definition, "{;");
        if (*brace != '{' || !lw_c_token_equals(find_member_value(brace, "name"), quoted_name))
            continue;
        lw_c_token forward = find_member_value(brace, "forward");
        const char *marker = find_file_marker(definition);
        if (!forward.length)
            break;
        lw_buffer_append_format(
            sources, "%.*s\nstatic const lw_operator %s = {.input_count = %zu, .forward = %.*s};\n",
            (int)strcspn(marker, "\n"), marker, symbol, op->input_count, (int)forward.length,
            forward.start);
        return LW_OK;
    }
    return lw_fail(
        error, LW_BAD_CALL,
        "cannot export to C: expected a `const lw_operator` with .name = %s and .forward "
        "in the embedded runtime sources",
        quoted_name);
}
