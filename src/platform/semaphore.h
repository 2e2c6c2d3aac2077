/* Counting semaphores between the threads of one process. */
#pragma once

#include <stdint.h>

/* Opaque storage for the system's own type. */
typedef struct {
    uint64_t storage[8];
} lw_semaphore;

/* Initializes `semaphore` with `permit_count` permits. It must not be moved afterwards. */
void lw_semaphore_init(lw_semaphore *semaphore, unsigned permit_count);
/* Blocks until a permit is available, and takes it. */
void lw_semaphore_acquire(lw_semaphore *semaphore);
/* Returns one permit. */
void lw_semaphore_release(lw_semaphore *semaphore);
/* Frees the resources of a semaphore on which no thread waits. */
void lw_semaphore_destroy(lw_semaphore *semaphore);
