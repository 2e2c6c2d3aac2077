/* Memory allocation. Item sizes are in bytes. Every allocating function returns NULL or false if
 * out of memory or if the total size overflows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An index or a count that is absent. */
#define LW_NONE ((size_t)-1)

/* Calls `destructor` with the variable's address when the variable goes out of scope. */
#define LW_AUTO(destructor) __attribute__((cleanup(destructor)))
/* Marks a pointer that is freed when it goes out of scope. */
#define LW_OWNED LW_AUTO(lw_free_pointer)

enum { LW_CACHE_LINE_SIZE = 64 };

/* Allocates zeroed items. The caller releases them with free(). */
void *lw_alloc_zeroed(size_t item_count, size_t item_size);
/* Allocates uninitialized items, aligned to a cache line and padded with one more cache line that
 * kernels may read. The caller releases them with free(). */
void *lw_alloc_aligned(size_t item_count, size_t item_size);
/* Grows the array whose pointer is at `array_address` to a `*capacity` of at least `min_capacity`
 * items, at least doubling it. A failure leaves the array unchanged. */
bool lw_reserve_capacity(void *array_address, size_t *capacity, size_t min_capacity,
                         size_t item_size);
/* Frees the pointer at `pointer_address` and sets it to NULL. */
void lw_free_pointer(void *pointer_address);
/* Transfers ownership: returns the pointer at `pointer_address` and sets it to NULL. */
void *lw_move_pointer(void *pointer_address);

/* A bump allocator over one block. With a NULL `block` it only counts bytes, so one function can
 * both compute the size of a layout and assign its pointers. */
typedef struct {
    char *block; /* not owned */
    size_t used_bytes;
} lw_arena;

/* Returns the next buffer of the block, or NULL if there is no block, and advances by a multiple of
 * the cache line size. Does not check the block's size. */
void *lw_arena_allocate(lw_arena *arena, size_t item_count, size_t item_size);

/* Returns the smaller of two sizes. */
static inline size_t lw_min(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Returns the larger of two sizes. */
static inline size_t lw_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Returns ceil(dividend / divisor). */
static inline size_t lw_divide_round_up(size_t dividend, size_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

/* Returns the smallest multiple of `multiple` that is at least `value`. */
static inline size_t lw_round_up(size_t value, size_t multiple) {
    return lw_divide_round_up(value, multiple) * multiple;
}
