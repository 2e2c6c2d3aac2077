#include "platform/thread.h"

#include <errno.h>
#include <pthread.h>

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(lw_mutex), "lw_mutex is too small");
_Static_assert(sizeof(pthread_cond_t) <= sizeof(lw_condition), "lw_condition is too small");
_Static_assert(sizeof(pthread_t) <= sizeof(uint64_t), "lw_thread.handle is too small");

void lw_mutex_init(lw_mutex *mutex) {
    pthread_mutex_init((pthread_mutex_t *)mutex, NULL);
}

void lw_mutex_lock(lw_mutex *mutex) {
    pthread_mutex_lock((pthread_mutex_t *)mutex);
}

void lw_mutex_unlock(lw_mutex *mutex) {
    pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

void lw_mutex_destroy(lw_mutex *mutex) {
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

void lw_condition_init(lw_condition *condition) {
    pthread_cond_init((pthread_cond_t *)condition, NULL);
}

void lw_condition_wait(lw_condition *condition, lw_mutex *mutex) {
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex);
}

void lw_condition_broadcast(lw_condition *condition) {
    pthread_cond_broadcast((pthread_cond_t *)condition);
}

void lw_condition_destroy(lw_condition *condition) {
    pthread_cond_destroy((pthread_cond_t *)condition);
}

static void *run_thread_function(void *argument) {
    const lw_thread *thread = argument;
    thread->function(thread->argument);
    return NULL;
}

bool lw_thread_start(lw_thread *thread, void (*function)(void *argument), void *argument) {
    *thread = (lw_thread){.function = function, .argument = argument};
    pthread_t handle;
    int error_number = pthread_create(&handle, NULL, run_thread_function, thread);
    if (error_number) {
        errno = error_number;
        return false;
    }
    thread->handle = (uint64_t)handle;
    return true;
}

void lw_thread_join(lw_thread *thread) {
    pthread_join((pthread_t)thread->handle, NULL);
}

void lw_register_fork_handler(void (*handler)(void)) {
    pthread_atfork(handler, NULL, NULL);
}
