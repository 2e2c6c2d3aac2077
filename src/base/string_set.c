#include "base/string_set.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

const char *lw_string_set_get(const lw_string_set *set, size_t index) {
    return set->bytes + set->offsets[index];
}

/* Returns the string's slot, or the empty slot where it would be inserted (linear probing). */
static uint32_t *find_slot(const lw_string_set *set, const char *bytes, size_t length) {
    size_t mask = set->slot_count - 1;
    size_t slot = XXH3_64bits(bytes, length) & mask;
    while (set->slots[slot] && !lw_string_set_item_equals(set, set->slots[slot] - 1, bytes, length))
        slot = (slot + 1) & mask;
    return &set->slots[slot];
}

static bool grow_hash_table(lw_string_set *set) {
    size_t slot_count = lw_max(16, 2 * set->slot_count);
    uint32_t *slots = lw_alloc_zeroed(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t i = 0; i < set->count; i++)
        *find_slot(set, lw_string_set_get(set, i), lw_string_set_get_length(set, i)) =
            (uint32_t)i + 1;
    return true;
}

bool lw_string_set_append(lw_string_set *set, const char *bytes, size_t length) {
    if (set->count >= INT32_MAX ||
        !lw_reserve_capacity(&set->bytes, &set->byte_capacity, set->size + length + 1, 1) ||
        !lw_reserve_capacity(&set->offsets, &set->capacity, set->count + 1, sizeof(size_t)))
        return false;
    memcpy(set->bytes + set->size, bytes, length);
    set->bytes[set->size + length] = '\0';
    set->offsets[set->count++] = set->size;
    set->size += length + 1;
    return true;
}

size_t lw_string_set_add_bytes(lw_string_set *set, const char *bytes, size_t length) {
    if (2 * set->count >= set->slot_count && !grow_hash_table(set))
        return LW_NONE;
    uint32_t *slot = find_slot(set, bytes, length);
    if (!*slot && lw_string_set_append(set, bytes, length))
        *slot = (uint32_t)set->count;
    return *slot ? *slot - 1 : LW_NONE;
}

size_t lw_string_set_add(lw_string_set *set, const char *string) {
    return lw_string_set_add_bytes(set, string, strlen(string));
}

size_t lw_string_set_find(const lw_string_set *set, const char *string) {
    uint32_t slot = set->slot_count ? *find_slot(set, string, strlen(string)) : 0;
    return slot ? slot - 1 : LW_NONE;
}

void lw_string_set_free(lw_string_set *set) {
    free(set->bytes);
    free(set->offsets);
    free(set->slots);
    *set = (lw_string_set){0};
}

bool lw_string_set_add_all(lw_string_set *set, const lw_string_set *source) {
    for (size_t i = 0; i < source->count; i++)
        if (lw_string_set_add(set, lw_string_set_get(source, i)) == LW_NONE)
            return false;
    return true;
}
