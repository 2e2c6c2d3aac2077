/* Threads, mutexes and condition variables. Each type is opaque storage for the system's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t storage[8];
} lw_mutex;

typedef struct {
    uint64_t storage[8];
} lw_condition;

typedef struct {
    uint64_t handle;
    void (*function)(void *argument);
    void *argument;
} lw_thread;

/* Initializes a non-recursive mutex. It must not be moved afterwards. */
void lw_mutex_init(lw_mutex *mutex);
/* Blocks until the calling thread holds `mutex`. */
void lw_mutex_lock(lw_mutex *mutex);
/* Releases `mutex`, which the calling thread must hold. */
void lw_mutex_unlock(lw_mutex *mutex);
/* Frees the resources of an unlocked mutex. */
void lw_mutex_destroy(lw_mutex *mutex);

/* Initializes a condition variable. It must not be moved afterwards. */
void lw_condition_init(lw_condition *condition);
/* Releases `mutex`, waits for a broadcast and locks it again. Spurious wakeups are possible. */
void lw_condition_wait(lw_condition *condition, lw_mutex *mutex);
/* Wakes all threads that wait on `condition`. */
void lw_condition_broadcast(lw_condition *condition);
/* Frees the resources of a condition variable on which no thread waits. */
void lw_condition_destroy(lw_condition *condition);

/* Runs `function(argument)` on a new thread. `thread` must not be moved until it is joined. On
 * failure, returns false and sets errno. */
bool lw_thread_start(lw_thread *thread, void (*function)(void *argument), void *argument);
/* Waits until a started thread has finished. Call it exactly once for each start. */
void lw_thread_join(lw_thread *thread);

/* Makes the forking thread call `handler` before each fork. Does nothing if the system has none. */
void lw_register_fork_handler(void (*handler)(void));
