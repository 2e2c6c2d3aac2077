#include "base/memory.h"

#include "platform/virtual_memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const size_t huge_page_size = (size_t)2 << 20;

static bool exceeds_size_limit(size_t item_count, size_t item_size) {
    return item_size && item_count > SIZE_MAX / 4 / item_size;
}

/* One page fault then maps 2 MiB, which halves the time to fill a large block. Returns `block`. */
static void *prefer_huge_pages(void *block, size_t size) {
    if (block && size >= 2 * huge_page_size)
        lw_advise_huge_pages(block, size);
    return block;
}

void *lw_alloc_zeroed(size_t item_count, size_t item_size) {
    if (exceeds_size_limit(item_count, item_size))
        return NULL;
    size_t size = item_count * item_size;
    return prefer_huge_pages(calloc(lw_max(size, 1), 1), size);
}

void *lw_alloc_aligned(size_t item_count, size_t item_size) {
    if (exceeds_size_limit(item_count, item_size))
        return NULL;
    size_t size = item_count * item_size + LW_CACHE_LINE_SIZE;
    /* Huge pages reduce TLB misses. Being physically contiguous, they also map evenly to the sets
     * of a large cache. */
    size_t alignment = size >= huge_page_size / 4 ? huge_page_size : LW_CACHE_LINE_SIZE;
    size = lw_round_up(size, alignment);
    void *block = aligned_alloc(alignment, size);
    if (block && alignment == huge_page_size)
        lw_advise_huge_pages(block, size);
    return block;
}

bool lw_reserve_capacity(void *array_address, size_t *capacity, size_t min_capacity,
                         size_t item_size) {
    if (min_capacity <= *capacity)
        return true;
    size_t new_capacity = lw_max(min_capacity, lw_max(2 * *capacity, 8));
    if (exceeds_size_limit(new_capacity, item_size))
        return false;
    void *items;
    memcpy(&items, array_address, sizeof items);
    size_t size = new_capacity * item_size;
    items = prefer_huge_pages(realloc(items, size), size);
    if (!items)
        return false;
    memcpy(array_address, &items, sizeof items);
    *capacity = new_capacity;
    return true;
}

void *lw_move_pointer(void *pointer_address) {
    void *pointer;
    void *null_pointer = NULL;
    memcpy(&pointer, pointer_address, sizeof pointer);
    memcpy(pointer_address, &null_pointer, sizeof null_pointer);
    return pointer;
}

void lw_free_pointer(void *pointer_address) {
    free(lw_move_pointer(pointer_address));
}

void *lw_arena_allocate(lw_arena *arena, size_t item_count, size_t item_size) {
    char *buffer = arena->block ? arena->block + arena->used_bytes : NULL;
    arena->used_bytes += lw_round_up(item_count * item_size, LW_CACHE_LINE_SIZE);
    return buffer;
}
