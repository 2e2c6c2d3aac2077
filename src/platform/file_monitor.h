/* Notifications of what other processes on this machine do to the files of some directories. */
#pragma once

#include <stddef.h>

typedef enum {
    LW_FILE_WRITTEN,
    LW_FILE_CLOSED,  /* after writing */
    LW_FILE_RENAMED, /* to this path */
    LW_EVENTS_LOST   /* the kernel's queue overflowed; the path is "" */
} lw_file_event;

/* `path` is valid only during the call. */
typedef void (*lw_file_event_callback)(void *user_data, lw_file_event event, const char *path);

typedef struct lw_monitored_directory lw_monitored_directory;

/* The members are private. */
typedef struct {
    int descriptor; /* -1 if monitoring is unavailable; there are then no events */
    lw_monitored_directory *directories; /* sorted by watch descriptor */
    size_t directory_count;
} lw_file_monitor;

/* Initializes `monitor` with no directories. */
void lw_file_monitor_init(lw_file_monitor *monitor);
/* Monitors the files directly in `path`. May be repeated for a directory. One that cannot be
 * monitored has no events. */
void lw_file_monitor_add_directory(lw_file_monitor *monitor, const char *path);
/* Waits up to `timeout_milliseconds` for events, and passes the queued ones to `callback`. */
void lw_file_monitor_read_events(lw_file_monitor *monitor, int timeout_milliseconds,
                                 lw_file_event_callback callback, void *user_data);
/* Stops monitoring and frees the members. */
void lw_file_monitor_free(lw_file_monitor *monitor);
