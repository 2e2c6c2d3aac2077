/* Linker wrappers (--wrap) that count the library's allocations and can make one of them fail. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* NOLINTBEGIN(misc-definitions-in-headers): only one file of each test program includes it */
static atomic_long allocation_count;
static long failing_allocation_index = -1; /* -1 if none fails */

/* Counts one allocation. Returns false if it must fail. */
static bool register_allocation(void) {
    return allocation_count++ != failing_allocation_index;
}

void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
char *__real_strdup(const char *string);

void *__wrap_calloc(size_t count, size_t size) {
    return register_allocation() ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
    return register_allocation() ? __real_realloc(block, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return register_allocation() ? __real_aligned_alloc(alignment, size) : NULL;
}

char *__wrap_strdup(const char *string) {
    return register_allocation() ? __real_strdup(string) : NULL;
}
/* NOLINTEND(misc-definitions-in-headers) */
