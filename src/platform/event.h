/* Notifications between threads. An event is a descriptor, so that a thread can wait for it and for
 * a socket at once (see lw_socket_wait). Close it with lw_close_descriptor. */
#pragma once

#include <stdbool.h>

/* Returns a new event. On failure, returns -1 and sets errno. */
int lw_event_create(void);
/* Sets `event`, which wakes the thread that waits for it. Does not block. */
void lw_event_notify(int event);
/* Returns whether `event` was set within `timeout_milliseconds` (-1: no timeout), and resets it. */
bool lw_event_wait(int event, int timeout_milliseconds);
