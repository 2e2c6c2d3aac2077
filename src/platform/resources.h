/* Scheduling and allocator hints for a long-running service. The system may ignore each of them. */
#pragma once

#include <stddef.h>

/* Gives the calling thread the lowest CPU priority. The threads that it starts inherit it. */
void lw_lower_thread_priority(void);
/* Makes the allocator keep up to twice `block_size` bytes of freed memory, in blocks of up to that
 * size, instead of returning them to the system, and use at most `max_arena_count` arenas. */
void lw_configure_allocator(size_t block_size, size_t max_arena_count);
/* Returns the allocator's free memory to the system. */
void lw_trim_allocator(void);
