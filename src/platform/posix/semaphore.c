#include "platform/semaphore.h"

#include <errno.h>
#include <semaphore.h>

_Static_assert(sizeof(sem_t) <= sizeof(lw_semaphore), "lw_semaphore is too small");

void lw_semaphore_init(lw_semaphore *semaphore, unsigned permit_count) {
    sem_init((sem_t *)semaphore, 0, permit_count);
}

void lw_semaphore_acquire(lw_semaphore *semaphore) {
    while (sem_wait((sem_t *)semaphore) != 0 && errno == EINTR)
        continue;
}

void lw_semaphore_release(lw_semaphore *semaphore) {
    sem_post((sem_t *)semaphore);
}

void lw_semaphore_destroy(lw_semaphore *semaphore) {
    sem_destroy((sem_t *)semaphore);
}
