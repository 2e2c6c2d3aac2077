/* A hash set of strings, indexed in insertion order. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

/* Initialize it to zero. It owns copies of its strings. */
typedef struct {
    char *bytes; /* all strings, each followed by a NUL */
    size_t size; /* the used part of `bytes` */
    size_t byte_capacity;
    size_t *offsets; /* of each string in `bytes` */
    size_t count;    /* of strings */
    size_t capacity; /* of `offsets` */
    uint32_t *slots; /* an open-addressing hash table of index + 1; 0 is an empty slot */
    size_t slot_count;
} lw_string_set;

/* Returns the index of the string of `length` bytes, adding it if it is new. Returns LW_NONE if out
 * of memory. */
size_t lw_string_set_add_bytes(lw_string_set *set, const char *bytes, size_t length);
/* As lw_string_set_add_bytes, for a NUL-terminated string. */
size_t lw_string_set_add(lw_string_set *set, const char *string);
/* Adds every string of `source`. Returns false if out of memory. */
bool lw_string_set_add_all(lw_string_set *set, const lw_string_set *source);
/* Appends a string that is known to be new, without hashing it. Only for a set that is never
 * searched and is filled by this function alone. Returns false if out of memory. */
bool lw_string_set_append(lw_string_set *set, const char *bytes, size_t length);
/* Returns the index of `string`, or LW_NONE if it is absent. */
size_t lw_string_set_find(const lw_string_set *set, const char *string);
/* Returns the string at `index`. It is valid until the next string is added. */
const char *lw_string_set_get(const lw_string_set *set, size_t index);
/* Frees the content and resets `set` to zero. */
void lw_string_set_free(lw_string_set *set);

/* Returns the length in bytes of the string at `index`, without its NUL. */
static inline size_t lw_string_set_get_length(const lw_string_set *set, size_t index) {
    size_t end = index + 1 < set->count ? set->offsets[index + 1] : set->size;
    return end - set->offsets[index] - 1;
}

/* Tests whether the string at `index` equals the `length` bytes at `bytes`. */
static inline bool lw_string_set_item_equals(const lw_string_set *set, size_t index,
                                             const char *bytes, size_t length) {
    return lw_string_set_get_length(set, index) == length &&
           memcmp(set->bytes + set->offsets[index], bytes, length) == 0;
}
