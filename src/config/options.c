#include "config/options.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t seed;
    size_t thread_count;
} context_config;

static const lw_option_spec context_specs[] = {
    {.info = {"seed", "N", "the random seed; the same seed gives the same result (default 1)",
              LW_FOR_TRAIN | LW_FOR_SIMULATE | LW_FOR_RANK},
     .type = LW_OPTION_INTEGER,
     .max_value = 4294967295.0,
     .flags = LW_OPTION_NOT_TUNABLE,
     .field_offset = offsetof(context_config, seed)},
    {.info = {"threads", "N", "the number of threads (default: one per core)", LW_FOR_READING},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 256,
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(context_config, thread_count)}};

const lw_option_group lw_context_options = {.config_size = sizeof(context_config),
                                            LW_SPECS(context_specs)};

static void set_unspecified(lw_option_type type, void *field) {
    if (type == LW_OPTION_CHOICE)
        *(int *)field = -1;
    else if (type == LW_OPTION_NUMBER)
        *(double *)field = NAN;
    else if (type == LW_OPTION_INTEGER)
        *(size_t *)field = LW_NONE;
}

void lw_resolve_config(const lw_option_group *group, const lw_options *saved,
                       const lw_options *specified, void *config) {
    memset(config, 0, group->config_size);
    const lw_option_spec *spec;
    size_t offset;
    for (size_t index = 0; (spec = lw_option_group_get_spec(group, index, &offset)); index++) {
        void *field = (char *)config + offset;
        const lw_option_entry *entries[] = {lw_options_find_entry(saved, spec->info.name),
                                            lw_options_find_entry(specified, spec->info.name)};
        set_unspecified(spec->type, field);
        if (spec->default_value)
            (void)lw_parse_option_value(spec, spec->default_value, field, NULL);
        for (size_t source = 0; source < LW_COUNT(entries); source++)
            if (entries[source])
                (void)lw_parse_option_value(spec, entries[source]->text, field, NULL);
    }
}

const lw_context *lw_options_get_context(const lw_options *options) {
    static const lw_context default_context;
    return options ? &options->context : &default_context;
}

static void update_context(lw_options *options) {
    context_config config;
    lw_resolve_config(&lw_context_options, NULL, options, &config);
    options->context.has_seed = config.seed != LW_NONE;
    options->context.seed = config.seed;
    options->context.thread_count = config.thread_count == LW_NONE ? 0 : config.thread_count;
}

lw_status lw_options_new(lw_options **options, lw_error *error) {
    *options = lw_alloc_zeroed(1, sizeof **options);
    return *options ? LW_OK : lw_fail_out_of_memory(error);
}

void lw_options_listen(lw_options *options, lw_progress_callback progress, lw_note_callback note,
                       void *context) {
    options->context.progress_callback = progress;
    options->context.note_callback = note;
    options->context.user_data = context;
}

static void free_entry(const lw_option_entry *entry) {
    free(entry->name);
    free(entry->text);
    free(entry->search_values);
}

void lw_options_free(lw_options *options) {
    if (!options)
        return;
    for (size_t index = 0; index < options->entry_count; index++)
        free_entry(&options->entries[index]);
    free(options->entries);
    free(options);
}

const lw_option_entry *lw_options_find_entry(const lw_options *options, const char *name) {
    for (size_t index = 0; options && index < options->entry_count; index++)
        if (strcmp(options->entries[index].name, name) == 0)
            return &options->entries[index];
    return NULL;
}

/* Sets or replaces an entry with a deep copy of `source`. */
static lw_status store_entry(lw_options *options, lw_option_entry source, lw_error *error) {
    const lw_option_entry *old = lw_options_find_entry(options, source.name);
    size_t index = old ? (size_t)(old - options->entries) : options->entry_count;
    lw_option_entry entry = {.spec = source.spec};
    if (!lw_set_string(&entry.name, source.name) || !lw_set_string(&entry.text, source.text) ||
        !lw_set_string(&entry.search_values, source.search_values) ||
        !lw_reserve_capacity(&options->entries, &options->entry_capacity, index + 1,
                             sizeof entry)) {
        free_entry(&entry);
        return lw_fail_out_of_memory(error);
    }
    if (index < options->entry_count)
        free_entry(&options->entries[index]);
    else
        options->entry_count++;
    options->entries[index] = entry;
    update_context(options);
    return LW_OK;
}

lw_options *lw_options_copy(const lw_options *options) {
    lw_options *copy = lw_alloc_zeroed(1, sizeof *copy);
    if (!copy || !options)
        return copy;
    copy->context = options->context;
    memcpy(copy->attachments, options->attachments, sizeof copy->attachments);
    copy->attachment_count = options->attachment_count;
    for (size_t index = 0; copy && index < options->entry_count; index++)
        if (store_entry(copy, options->entries[index], NULL) != LW_OK)
            lw_options_free(lw_move_pointer(&copy));
    return copy;
}

lw_status lw_options_set_value(lw_options *options, const lw_option_spec *spec, const char *text,
                               lw_error *error) {
    LW_TRY(lw_parse_option_value(spec, text, NULL, error));
    return store_entry(
        options,
        (lw_option_entry){.spec = spec, .name = (char *)spec->info.name, .text = (char *)text},
        error);
}

lw_status lw_options_set_saved_value(lw_options *options, const char *name, const char *text,
                                     lw_error *error) {
    return store_entry(options, (lw_option_entry){.name = (char *)name, .text = (char *)text},
                       error);
}

void lw_options_remove(lw_options *options, const lw_option_spec *spec) {
    const lw_option_entry *entry = lw_options_find_entry(options, spec->info.name);
    if (!entry)
        return;
    size_t index = (size_t)(entry - options->entries);
    free_entry(entry);
    options->entry_count--;
    memmove(&options->entries[index], entry + 1, (options->entry_count - index) * sizeof *entry);
    update_context(options);
}

const lw_attachment *lw_options_find_attachment(const lw_options *options, const char *path) {
    for (size_t index = 0; options && index < options->attachment_count; index++)
        if (strcmp(options->attachments[index].name, path) == 0)
            return &options->attachments[index];
    return NULL;
}

lw_status lw_options_add_attachment(lw_options *options, lw_attachment attachment,
                                    lw_error *error) {
    const lw_attachment *old = lw_options_find_attachment(options, attachment.name);
    size_t index = old ? (size_t)(old - options->attachments) : options->attachment_count;
    if (index == LW_MAX_ATTACHMENTS)
        return lw_fail(error, LW_BAD_CALL,
                       "cannot attach '%s': options take at most %d files or tables",
                       attachment.name, LW_MAX_ATTACHMENTS);
    options->attachments[index] = attachment;
    options->attachment_count += !old;
    return LW_OK;
}

lw_status lw_options_attach_file(lw_options *options, const char *name, const void *bytes,
                                 size_t length, lw_error *error) {
    return lw_options_add_attachment(
        options, (lw_attachment){.name = name, .bytes = bytes ? bytes : "", .length = length},
        error);
}

lw_status lw_options_attach_table(lw_options *options, const char *name, const lw_array *columns,
                                  size_t width, size_t rows, lw_error *error) {
    if (!width)
        return lw_fail(error, LW_BAD_DATA, "%s has no columns; expected at least 1", name);
    return lw_options_add_attachment(
        options,
        (lw_attachment){.name = name, .arrays = columns, .column_count = width, .row_count = rows},
        error);
}
