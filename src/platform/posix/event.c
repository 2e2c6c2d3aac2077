#include "platform/event.h"

#include <poll.h>
#include <sys/eventfd.h>

int lw_event_create(void) {
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void lw_event_notify(int event) {
    eventfd_write(event, 1);
}

bool lw_event_wait(int event, int timeout_milliseconds) {
    eventfd_t notification_count;
    poll(&(struct pollfd){.fd = event, .events = POLLIN}, 1, timeout_milliseconds);
    return eventfd_read(event, &notification_count) == 0;
}
