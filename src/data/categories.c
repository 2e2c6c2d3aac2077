#include "data/categories.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "data/missing_values.h"

typedef struct {
    lw_string_set *categories;
    bool adds_categories;
    lw_string_set keys;      /* normalized spellings */
    size_t *category_by_key; /* LW_NONE for a key that is not a category */
    size_t capacity;
    bool failed;
} category_encoder;

static void free_encoder(category_encoder *encoder) {
    lw_string_set_free(&encoder->keys);
    lw_free_pointer(&encoder->category_by_key);
}

/* Returns the entry of category_by_key for `spelling`; NULL if out of memory. */
static size_t *find_or_add_entry(category_encoder *encoder, const char *spelling) {
    LW_AUTO(lw_buffer_free) lw_buffer key = {0};
    char number[LW_NUMBER_BUFFER_SIZE];
    double value;
    bool is_number = lw_number_parse(spelling, strlen(spelling), '.', &value) && isfinite(value);
    if (is_number)
        lw_number_format(value, number);
    lw_buffer_append_folded(&key, is_number ? number : spelling);
    size_t key_count = encoder->keys.count;
    size_t key_index = LW_NONE;
    if (!key.failed && lw_reserve_capacity(&encoder->category_by_key, &encoder->capacity,
                                           key_count + 1, sizeof *encoder->category_by_key)) {
        encoder->category_by_key[key_count] = LW_NONE;
        key_index = lw_string_set_add(&encoder->keys, key.bytes);
    }
    encoder->failed |= key_index == LW_NONE;
    return key_index == LW_NONE ? NULL : &encoder->category_by_key[key_index];
}

static double encode_value(category_encoder *encoder, const char *spelling) {
    if (lw_is_missing_label(spelling, strlen(spelling)) &&
        lw_string_set_find(encoder->categories, spelling) == LW_NONE)
        return NAN;
    size_t *entry = find_or_add_entry(encoder, spelling);
    if (entry && *entry == LW_NONE && encoder->adds_categories) {
        *entry = lw_string_set_add(encoder->categories, spelling);
        encoder->failed |= *entry == LW_NONE;
    }
    return !entry || *entry == LW_NONE ? -1 : (double)*entry;
}

lw_status lw_encode_categories(const lw_table *table, const lw_column *column,
                               lw_string_set *categories, bool adds_categories, double *codes,
                               lw_error *error) {
    LW_AUTO(free_encoder)
    category_encoder encoder = {.categories = categories, .adds_categories = adds_categories};
    LW_OWNED double *code_by_string =
        lw_alloc_zeroed(column->strings.count, sizeof *code_by_string);
    if (!code_by_string)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < categories->count; i++) {
        size_t *entry = find_or_add_entry(&encoder, lw_string_set_get(categories, i));
        if (entry)
            *entry = i;
    }
    for (size_t i = 0; i < column->strings.count; i++)
        code_by_string[i] = INFINITY; /* not yet looked up */
    for (size_t row = 0; row < table->row_count; row++) {
        size_t string_index = lw_cell_get_string_index(column->cells[row]);
        if (string_index != LW_NONE && code_by_string[string_index] == INFINITY)
            code_by_string[string_index] =
                encode_value(&encoder, lw_string_set_get(&column->strings, string_index));
        if (string_index != LW_NONE)
            codes[row] = code_by_string[string_index];
        else
            codes[row] = isnan(column->cells[row])
                             ? NAN
                             : encode_value(&encoder, lw_format_cell(column, row).text);
    }
    return encoder.failed ? lw_fail_out_of_memory(error) : LW_OK;
}
