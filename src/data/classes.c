#include "data/classes.h"

#include "base/memory.h"
#include "base/number.h"
#include "data/missing_values.h"

#include <stdlib.h>

/* Adds the normalized form of `label` to `keys`. Returns its index, or LW_NONE if out of memory. */
static size_t add_label_key(lw_string_set *keys, const char *label) {
    LW_AUTO(lw_buffer_free) lw_buffer key = {0};
    lw_buffer_append_folded(&key, label);
    if (key.failed)
        return LW_NONE;
    size_t integer_length = strspn(key.bytes, "-0123456789");
    bool has_zero_fraction = integer_length && integer_length + 2 == key.length &&
                             strchr(".,", key.bytes[integer_length]) &&
                             key.bytes[integer_length + 1] == '0';
    return lw_string_set_add_bytes(keys, key.bytes,
                                   has_zero_fraction ? integer_length : key.length);
}

size_t lw_find_class(const lw_string_set *classes, const char *name) {
    LW_AUTO(lw_string_set_free) lw_string_set keys = {0};
    bool has_key =
        add_label_key(&keys, name) != LW_NONE; /* if out of memory, exact names still match */
    for (size_t i = 0; i < classes->count; i++)
        if (strcmp(lw_string_set_get(classes, i), name) == 0 ||
            (has_key && add_label_key(&keys, lw_string_set_get(classes, i)) == 0))
            return i;
    return LW_NONE;
}

size_t lw_find_conforming_class(const lw_string_set *classes, const char *name) {
    static const char *const default_names[] = {"OK", "pass", "good", "iO", "i.O.", "合格"};
    size_t index = name ? lw_find_class(classes, name) : LW_NONE;
    for (size_t i = 0; !name && index == LW_NONE && i < LW_COUNT(default_names); i++)
        index = lw_find_class(classes, default_names[i]);
    return index;
}

typedef struct {
    const char *spelling;
    size_t use_count;
    size_t key;
} label_spelling;

static int compare_spellings(const void *a, const void *b) {
    return strverscmp(((const label_spelling *)a)->spelling, ((const label_spelling *)b)->spelling);
}

lw_status lw_assign_classes(const lw_table *table, const lw_column *labels, lw_string_set *classes,
                            size_t *class_indices, lw_error *error) {
    size_t class_count = classes->count;
    size_t string_count = labels->strings.count;
    LW_AUTO(lw_string_set_free) lw_string_set keys = {0};
    LW_OWNED size_t *use_counts = lw_alloc_zeroed(string_count, sizeof *use_counts);
    LW_OWNED label_spelling *most_frequent =
        lw_alloc_zeroed(class_count + string_count, sizeof *most_frequent);
    LW_OWNED size_t *class_by_key =
        lw_alloc_zeroed(class_count + string_count, sizeof *class_by_key);
    if (!use_counts || !most_frequent || !class_by_key)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < class_count; i++) {
        size_t key = add_label_key(&keys, lw_string_set_get(classes, i));
        if (key == LW_NONE)
            return lw_fail_out_of_memory(error);
        class_by_key[key] = i;
    }
    size_t first_new_key = keys.count;
    for (size_t row = 0; row < table->row_count; row++)
        if (lw_cell_get_string_index(labels->cells[row]) != LW_NONE)
            use_counts[lw_cell_get_string_index(labels->cells[row])]++;
    for (size_t i = 0; i < string_count; i++) {
        const char *spelling = lw_string_set_get(&labels->strings, i);
        class_indices[i] = LW_NONE;
        if (!use_counts[i] || (lw_is_missing_label(spelling, strlen(spelling)) &&
                               lw_string_set_find(classes, spelling) == LW_NONE))
            continue;
        size_t key = add_label_key(&keys, spelling);
        if (key == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (use_counts[i] > most_frequent[key].use_count)
            most_frequent[key] =
                (label_spelling){.spelling = spelling, .use_count = use_counts[i], .key = key};
        class_indices[i] = key;
    }
    qsort(most_frequent + first_new_key, keys.count - first_new_key, sizeof *most_frequent,
          compare_spellings);
    for (size_t i = first_new_key; i < keys.count; i++) {
        class_by_key[most_frequent[i].key] = lw_string_set_add(classes, most_frequent[i].spelling);
        if (class_by_key[most_frequent[i].key] == LW_NONE)
            return lw_fail_out_of_memory(error);
    }
    for (size_t i = 0; i < string_count; i++)
        class_indices[i] = class_indices[i] == LW_NONE ? LW_NONE : class_by_key[class_indices[i]];
    return LW_OK;
}
