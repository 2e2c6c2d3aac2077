#include "config/option.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* Parses up to `max_count` comma-separated numbers into `values`, and writes their count. */
static lw_status parse_numbers(const lw_option_spec *spec, const char *text, size_t max_count,
                               double *values, size_t *value_count, lw_error *error) {
    *value_count = 0;
    for (const char *cursor = text; *value_count < max_count; cursor++) {
        size_t length = strcspn(cursor, ",");
        double value;
        if (!lw_number_parse(cursor, length, '.', &value) ||
            !(value >= spec->min_value && value <= spec->max_value) ||
            (spec->type != LW_OPTION_NUMBER && value != floor(value)))
            break;
        values[(*value_count)++] = value;
        cursor += length;
        if (!*cursor)
            return LW_OK;
    }
    const char *expected = spec->type == LW_OPTION_NUMBER    ? "a number"
                           : spec->type == LW_OPTION_INTEGER ? "an integer"
                                                             : "a list of at most 8 integers";
    return lw_fail(error, LW_BAD_CALL, "--%s takes %s from %.10g to %.10g, not '%s'",
                   spec->info.name, expected, spec->min_value, spec->max_value, text);
}

static lw_status parse_numeric_value(const lw_option_spec *spec, const char *text, void *field,
                                     lw_error *error) {
    double values[LW_MAX_LIST_LENGTH];
    lw_integer_list list = {0};
    LW_TRY(parse_numbers(spec, text, spec->type == LW_OPTION_INTEGER_LIST ? LW_MAX_LIST_LENGTH : 1,
                         values, &list.value_count, error));
    if (spec->type == LW_OPTION_NUMBER) {
        *(double *)field = values[0];
        return LW_OK;
    }
    for (size_t index = 0; index < list.value_count; index++)
        list.values[index] = (size_t)values[index];
    if (spec->type == LW_OPTION_INTEGER)
        *(size_t *)field = list.values[0];
    else
        *(lw_integer_list *)field = list;
    return LW_OK;
}

static lw_status parse_choice(const lw_option_info *info, const char *text, int *choice,
                              lw_error *error) {
    int index = 0;
    for (const char *cursor = info->value; *cursor; index++) {
        size_t length = strcspn(cursor, "|");
        if (lw_matches_keyword(cursor, length, text) && length == strlen(text)) {
            *choice = index;
            return LW_OK;
        }
        cursor += length + (cursor[length] != '\0');
    }
    return lw_fail(error, LW_BAD_CALL, "--%s takes one of %s, not '%s'", info->name, info->value,
                   text);
}

lw_status lw_parse_option_value(const lw_option_spec *spec, const char *text, void *field,
                                lw_error *error) {
    union {
        const char *string;
        bool flag;
        int choice;
        double number;
        size_t integer;
        lw_integer_list list;
    } discarded;
    field = field ? field : &discarded;
    switch (spec->type) {
    case LW_OPTION_STRING:
        if (!*text)
            return lw_fail(error, LW_BAD_CALL, "--%s needs a value (%s), but got an empty string",
                           spec->info.name, spec->info.value);
        *(const char **)field = text;
        return LW_OK;
    case LW_OPTION_FLAG:
        *(bool *)field = true;
        return LW_OK;
    case LW_OPTION_CHOICE:
        return parse_choice(&spec->info, text, field, error);
    default:
        return parse_numeric_value(spec, text, field, error);
    }
}

/* Subtracts the specs that it passes from `index`, and adds the spec's offset to `field_offset`. */
/* NOLINTNEXTLINE(misc-no-recursion): groups nest as their structs do */
static const lw_option_spec *seek_spec(const lw_option_group *group, size_t *index,
                                       size_t *field_offset) {
    if (*index < group->spec_count) {
        *field_offset += group->specs[*index].field_offset;
        return &group->specs[*index];
    }
    *index -= group->spec_count;
    for (size_t subgroup = 0; subgroup < group->subgroup_count; subgroup++) {
        const lw_option_spec *spec =
            seek_spec(group->subgroups[subgroup].group, index, field_offset);
        if (spec) {
            *field_offset += group->subgroups[subgroup].field_offset;
            return spec;
        }
    }
    return NULL;
}

const lw_option_spec *lw_option_group_get_spec(const lw_option_group *group, size_t index,
                                               size_t *field_offset) {
    size_t offset = 0;
    const lw_option_spec *spec = group ? seek_spec(group, &index, &offset) : NULL;
    if (field_offset)
        *field_offset = offset;
    return spec;
}

const lw_option_spec *lw_option_group_find_spec(const lw_option_group *group, const char *name) {
    for (size_t index = 0;; index++) {
        const lw_option_spec *spec = lw_option_group_get_spec(group, index, NULL);
        if (!spec || strcmp(spec->info.name, name) == 0)
            return spec;
    }
}
