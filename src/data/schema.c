#include "data/schema.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

lw_status lw_schema_set_roles(lw_schema *schema, const lw_role_config *config,
                              const lw_schema *defaults, lw_error *error) {
    const lw_role_config unspecified = {0};
    const lw_schema empty = {0};
    config = config ? config : &unspecified;
    defaults = defaults ? defaults : &empty;
    const char *group = config->group ? config->group : defaults->group;
    if (config->group && strcmp(config->group, "none") == 0)
        group = NULL;
    bool is_copied =
        lw_set_string(&schema->id, config->id ? config->id : defaults->id) &&
        lw_set_string(&schema->group, group) &&
        lw_set_string(&schema->time, config->time ? config->time : defaults->time) &&
        lw_set_string(&schema->target, config->target ? config->target : defaults->target);
    return is_copied ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_schema_copy_structure(lw_schema *schema, const lw_schema *source, lw_error *error) {
    schema->inputs = lw_alloc_zeroed(source->input_count, sizeof *schema->inputs);
    bool is_copied = schema->inputs && lw_string_set_add_all(&schema->classes, &source->classes);
    for (size_t i = 0; is_copied && i < source->input_count; i++) {
        lw_input *input = &schema->inputs[schema->input_count++];
        is_copied = lw_set_string(&input->name, source->inputs[i].name) &&
                    lw_set_string(&input->unit, source->inputs[i].unit) &&
                    lw_string_set_add_all(&input->categories, &source->inputs[i].categories);
    }
    schema->window = source->window;
    schema->horizon = source->horizon;
    return is_copied ? LW_OK : lw_fail_out_of_memory(error);
}

size_t lw_schema_find_input(const lw_schema *schema, const char *name) {
    size_t index = LW_NONE;
    for (size_t i = 0; i < schema->input_count; i++)
        if (strcmp(schema->inputs[i].name, name) == 0 ||
            (index == LW_NONE && lw_is_same_name(schema->inputs[i].name, name)))
            index = i;
    return index;
}

size_t lw_schema_suggest_input(const lw_schema *schema, const char *name) {
    size_t nearest = LW_NONE;
    size_t min_distance = 2 + strlen(name) / 4;
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *input_name = schema->inputs[i].name;
        size_t distance = strlen(name) > 2 && strcasestr(input_name, name)
                              ? 1
                              : lw_compute_edit_distance(name, input_name);
        if (distance < min_distance) {
            nearest = i;
            min_distance = distance;
        }
    }
    return nearest;
}

lw_short_string lw_schema_format_suggestion(const lw_schema *schema, const char *name) {
    lw_short_string suggestion;
    size_t nearest = lw_schema_suggest_input(schema, name);
    if (nearest != LW_NONE) {
        lw_format_string(suggestion.text, sizeof suggestion.text, "; did you mean '%s'?",
                         schema->inputs[nearest].name);
        return suggestion;
    }
    LW_AUTO(lw_buffer_free) lw_buffer names = {0};
    for (size_t i = 0; i < schema->input_count; i++)
        lw_buffer_append_list_item(&names, schema->inputs[i].name);
    lw_format_string(suggestion.text, sizeof suggestion.text, "; expected one of: %s",
                     lw_buffer_get_string(&names));
    return suggestion;
}

void lw_schema_free(lw_schema *schema) {
    for (size_t i = 0; i < schema->input_count; i++) {
        free(schema->inputs[i].name);
        free(schema->inputs[i].unit);
        free(schema->inputs[i].consistency_coefficients);
        free(schema->inputs[i].limits);
        lw_string_set_free(&schema->inputs[i].categories);
    }
    free(schema->inputs);
    free(schema->id);
    free(schema->group);
    free(schema->time);
    free(schema->target);
    lw_string_set_free(&schema->classes);
    *schema = (lw_schema){0};
}
