#include "export/dead_code.h"

#include "base/format.h"
#include "base/string_set.h"
#include "export/c_tokens.h"

#include <stdlib.h>

typedef enum { KIND_OTHER, KIND_PROTOTYPE, KIND_FUNCTION, KIND_STRUCT, KIND_ENUM } declaration_kind;

/* One top-level declaration or macro. */
typedef struct {
    const char *comment_start; /* `code_start` if no comment precedes it */
    const char *code_start;
    const char *end;
    char scope[80]; /* the prefix of its file's private names; empty in a header */
    declaration_kind kind;
    bool is_entry;
    bool is_override;
    bool is_reachable;
    bool is_scanned; /* the names that it uses are marked */
} declaration;

typedef struct {
    size_t symbol_index;
    size_t declaration_index;
} definition;

typedef struct {
    lw_buffer text; /* preprocessed */
    declaration *declarations;
    size_t declaration_count;
    size_t declaration_capacity;
    lw_string_set symbols; /* as they are written to the output */
    definition *definitions;
    size_t definition_count;
    size_t definition_capacity;
    bool is_out_of_memory;
} translation_unit;

typedef struct {
    char text[200];
} symbol_name;

static void free_translation_unit(translation_unit *unit) {
    lw_buffer_free(&unit->text);
    lw_string_set_free(&unit->symbols);
    free(unit->declarations);
    free(unit->definitions);
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_condition_true(const char *line, size_t length) {
    if (has_prefix(line, "#ifndef") || has_prefix(line, "#else"))
        return true;
    for (size_t offset = 0; offset < length; offset++)
        if (has_prefix(line + offset, "LW_SET_PLAIN"))
            return true;
    return false;
}

/* Drops the lines that conditions disable, and #include and #pragma lines. */
static void preprocess_sources(const char *line, lw_buffer *output) {
    enum { BRANCH_ACTIVE, BRANCH_PENDING, BRANCH_FINISHED };
    int states[16] = {BRANCH_ACTIVE};
    size_t depth = 0;
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\n");
        length += line[length] != '\0';
        if (has_prefix(line, "#if") && depth + 1 < LW_COUNT(states)) {
            states[depth + 1] = states[depth] == BRANCH_ACTIVE ? BRANCH_PENDING : BRANCH_FINISHED;
            depth++;
        }
        if (has_prefix(line, "#if") || has_prefix(line, "#el"))
            states[depth] = states[depth] != BRANCH_PENDING   ? BRANCH_FINISHED
                            : is_condition_true(line, length) ? BRANCH_ACTIVE
                                                              : BRANCH_PENDING;
        else if (has_prefix(line, "#endif"))
            depth -= depth > 0;
        else if (states[depth] == BRANCH_ACTIVE && !has_prefix(line, "#include") &&
                 !has_prefix(line, "#pragma"))
            lw_buffer_append_bytes(output, line, length);
    }
}

static symbol_name format_symbol(const char *scope, lw_c_token name) {
    symbol_name symbol;
    lw_format_string(symbol.text, sizeof symbol.text, "%s%s%.*s", scope, *scope ? "__" : "",
                     (int)name.length, name.start);
    return symbol;
}

/* Records that the declaration being parsed defines `name`. */
static void add_definition(translation_unit *unit, lw_c_token name) {
    const char *scope =
        has_prefix(name.start, "lw_") ? "" : unit->declarations[unit->declaration_count].scope;
    size_t symbol_index = lw_string_set_add(&unit->symbols, format_symbol(scope, name).text);
    unit->is_out_of_memory |=
        symbol_index == LW_NONE ||
        !lw_reserve_capacity(&unit->definitions, &unit->definition_capacity,
                             unit->definition_count + 1, sizeof *unit->definitions);
    if (!unit->is_out_of_memory)
        unit->definitions[unit->definition_count++] = (definition){
            .symbol_index = symbol_index, .declaration_index = unit->declaration_count};
}

static bool starts_struct_body(lw_c_token token) {
    lw_c_token next = lw_read_next_c_token(token);
    return lw_c_token_equals(token, "struct") &&
           (lw_c_token_equals(next, "{") || lw_c_token_equals(lw_read_next_c_token(next), "{"));
}

/* Records what the declaration that starts at `token` defines, and returns its end. */
static const char *parse_declaration(translation_unit *unit, lw_c_token token) {
    declaration *current = &unit->declarations[unit->declaration_count];
    bool has_name = lw_c_token_equals(token, "extern");
    bool is_typedef = lw_c_token_equals(token, "typedef");
    int depth = 0;
    for (lw_c_token previous = {.start = ""}; token.length;
         previous = token, token = lw_read_next_c_token(token)) {
        lw_c_token next = lw_read_next_c_token(token);
        if (!depth && (lw_c_token_equals(token, "enum") || starts_struct_body(token))) {
            current->kind = lw_c_token_equals(token, "enum") ? KIND_ENUM : KIND_STRUCT;
            continue;
        }
        if (current->kind == KIND_ENUM && depth == 1 && lw_is_c_identifier(token) &&
            strchr("{,", *previous.start))
            add_definition(unit, token);
        bool is_function_pointer = is_typedef && depth == 1 && current->kind == KIND_OTHER &&
                                   lw_c_token_equals(previous, "*") && lw_c_token_equals(next, ")");
        if (!has_name && lw_is_c_identifier(token) && !lw_c_token_equals(token, "__attribute__") &&
            (is_function_pointer || (!depth && strchr(is_typedef ? "[;" : "(=[;{", *next.start)))) {
            add_definition(unit, token);
            has_name = true;
            current->kind = lw_c_token_equals(next, "(") ? KIND_PROTOTYPE : current->kind;
        }
        if (current->kind == KIND_PROTOTYPE && !depth && lw_c_token_equals(token, "{"))
            current->kind = KIND_FUNCTION;
        depth += lw_get_c_token_nesting(token);
        if (!depth && (lw_c_token_equals(token, ";") ||
                       (current->kind == KIND_FUNCTION && lw_c_token_equals(token, "}"))))
            break;
    }
    return token.start + token.length;
}

/* Returns the properties that the declarations of a file share. `path` ends at a line feed. */
static declaration parse_file_marker(const char *path) {
    size_t length = strcspn(path, "\n");
    declaration file = {.is_entry = has_prefix(path, "entry\n"),
                        .is_override = has_prefix(path, "override\n")};
    if (has_prefix(path, "kernels/vector/") || has_prefix(path, "kernels/set.c\n"))
        lw_format_string(file.scope, sizeof file.scope, "kernels");
    else if (has_prefix(path + length - 2, ".c"))
        lw_format_string(file.scope, sizeof file.scope, "%.*s", (int)length - 2, path);
    for (char *character = file.scope; *character; character++)
        if (!lw_is_c_identifier_character(*character))
            *character = '_';
    return file;
}

static void parse_declarations(translation_unit *unit) {
    declaration file = {0};
    const char *cursor = lw_buffer_get_string(&unit->text);
    for (lw_c_token first; !unit->is_out_of_memory &&
                           (first = lw_read_next_c_token((lw_c_token){.start = cursor})).length;) {
        const char *line_end = first.start + strcspn(first.start, "\n");
        if (has_prefix(first.start, "#file ")) {
            file = parse_file_marker(first.start + strlen("#file "));
            cursor = line_end;
            continue;
        }
        unit->is_out_of_memory =
            !lw_reserve_capacity(&unit->declarations, &unit->declaration_capacity,
                                 unit->declaration_count + 1, sizeof *unit->declarations);
        if (unit->is_out_of_memory)
            return;
        declaration *current = &unit->declarations[unit->declaration_count];
        *current = file;
        current->comment_start = cursor + strspn(cursor, " \n");
        current->code_start = first.start;
        if (lw_c_token_equals(first, "#")) {
            while (line_end[-1] == '\\')
                line_end += 1 + strcspn(line_end + 1, "\n");
            add_definition(unit, lw_read_next_c_token(lw_read_next_c_token(first)));
            current->end = line_end;
        } else {
            current->end = parse_declaration(unit, first);
        }
        cursor = current->end;
        unit->declaration_count++;
    }
}

/* Returns whether `user` declares a variable `name`, which shadows a function of that name. */
static bool is_shadowed(const declaration *user, lw_c_token name) {
    for (lw_c_token previous = lw_read_next_c_token((lw_c_token){.start = user->code_start}), token;
         previous.start < user->end; previous = token) {
        token = lw_read_next_c_token(previous);
        if (lw_c_tokens_match(token, name) && lw_is_c_identifier(previous) &&
            !lw_c_token_equals(previous, "return") &&
            !lw_c_token_equals(lw_read_next_c_token(token), "("))
            return true;
    }
    return false;
}

/* Returns the symbol that `token` names in `user`; LW_NONE for a member or an external name. */
static size_t resolve_symbol(const translation_unit *unit, const declaration *user,
                             lw_c_token previous, lw_c_token token) {
    bool is_member = lw_c_token_equals(previous, ".") || lw_c_token_equals(previous, "->") ||
                     (user->kind == KIND_STRUCT && !lw_c_token_equals(previous, "}") &&
                      strchr(";[,", *lw_read_next_c_token(token).start));
    if (!lw_is_c_identifier(token) || is_member)
        return LW_NONE;
    size_t symbol_index =
        lw_string_set_find(&unit->symbols, format_symbol(user->scope, token).text);
    return symbol_index != LW_NONE
               ? symbol_index
               : lw_string_set_find(&unit->symbols, format_symbol("", token).text);
}

/* Marks the declarations of a symbol as reachable, and returns whether any was not yet. */
static bool mark_definitions(translation_unit *unit, size_t symbol_index, bool skips_functions) {
    const definition *end = unit->definitions + unit->definition_count;
    bool has_override = false;
    bool has_changed = false;
    for (const definition *entry = unit->definitions; entry < end; entry++)
        has_override |= entry->symbol_index == symbol_index &&
                        unit->declarations[entry->declaration_index].is_override;
    for (const definition *entry = unit->definitions; entry < end; entry++) {
        declaration *candidate = &unit->declarations[entry->declaration_index];
        if (entry->symbol_index != symbol_index || candidate->is_reachable ||
            (skips_functions && candidate->kind == KIND_FUNCTION) ||
            (has_override && !candidate->is_override && candidate->kind != KIND_PROTOTYPE))
            continue;
        candidate->is_reachable = true;
        has_changed = true;
    }
    return has_changed;
}

/* Marks what `user` names as reachable, and returns whether any of it was not yet. */
static bool mark_dependencies(translation_unit *unit, const declaration *user) {
    bool has_changed = false;
    for (lw_c_token previous = {.start = user->code_start}, token = lw_read_next_c_token(previous);
         token.start < user->end; previous = token, token = lw_read_next_c_token(token)) {
        size_t symbol_index = resolve_symbol(unit, user, previous, token);
        if (symbol_index == LW_NONE)
            continue;
        bool is_variable = *user->scope && !lw_c_token_equals(lw_read_next_c_token(token), "(") &&
                           is_shadowed(user, token);
        has_changed |= mark_definitions(unit, symbol_index, is_variable);
    }
    return has_changed;
}

static void mark_reachable_declarations(translation_unit *unit) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t index = unit->declaration_count; index--;) {
            declaration *user = &unit->declarations[index];
            user->is_reachable |= user->is_entry;
            if (!user->is_reachable || user->is_scanned)
                continue;
            user->is_scanned = true;
            has_changed |= mark_dependencies(unit, user);
        }
    }
}

static void write_declaration(const translation_unit *unit, const declaration *source,
                              lw_buffer *output) {
    lw_buffer_append_bytes(output, source->comment_start,
                           (size_t)(source->code_start - source->comment_start));
    if ((source->kind == KIND_FUNCTION || source->kind == KIND_PROTOTYPE) && !source->is_entry &&
        !has_prefix(source->code_start, "static") && !has_prefix(source->code_start, "INLINE"))
        lw_buffer_append_string(output, "static ");
    const char *cursor = source->code_start;
    for (lw_c_token previous = {.start = cursor}, token = lw_read_next_c_token(previous);
         token.start < source->end; previous = token, token = lw_read_next_c_token(token)) {
        size_t symbol_index = resolve_symbol(unit, source, previous, token);
        if (symbol_index == LW_NONE)
            continue;
        lw_buffer_append_bytes(output, cursor, (size_t)(token.start - cursor));
        lw_buffer_append_string(output, lw_string_set_get(&unit->symbols, symbol_index));
        cursor = token.start + token.length;
    }
    lw_buffer_append_bytes(output, cursor, (size_t)(source->end - cursor));
    lw_buffer_append_string(output, "\n\n");
}

lw_status lw_eliminate_dead_code(const char *sources, lw_buffer *output, lw_error *error) {
    LW_AUTO(free_translation_unit) translation_unit unit = {0};
    preprocess_sources(sources, &unit.text);
    LW_TRY(lw_buffer_check_allocation(&unit.text, error));
    parse_declarations(&unit);
    if (unit.is_out_of_memory)
        return lw_fail_out_of_memory(error);
    mark_reachable_declarations(&unit);
    for (size_t index = 0; index < unit.declaration_count; index++)
        if (unit.declarations[index].is_reachable)
            write_declaration(&unit, &unit.declarations[index], output);
    return lw_buffer_check_allocation(output, error);
}
