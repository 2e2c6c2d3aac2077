#include "platform/clock.h"

#include <time.h>

static double read_clock(clockid_t clock_id) {
    struct timespec now;
    clock_gettime(clock_id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double lw_get_monotonic_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double lw_get_unix_seconds(void) {
    return read_clock(CLOCK_REALTIME);
}

void lw_sleep_seconds(double seconds) {
    struct timespec duration = {.tv_sec = (time_t)seconds};
    duration.tv_nsec = (long)((seconds - (double)duration.tv_sec) * 1e9);
    nanosleep(&duration, NULL);
}
