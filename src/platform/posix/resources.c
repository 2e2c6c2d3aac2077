#include "platform/resources.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

void lw_lower_thread_priority(void) {
    enum { MAX_NICE_VALUE = 19 };
    setpriority(PRIO_PROCESS, (id_t)gettid(), MAX_NICE_VALUE);
}

void lw_configure_allocator(size_t block_size, size_t max_arena_count) {
    mallopt(M_MMAP_THRESHOLD, (int)block_size);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)block_size);
    mallopt(M_ARENA_MAX, (int)max_arena_count);
}

void lw_trim_allocator(void) {
    malloc_trim(0);
}
