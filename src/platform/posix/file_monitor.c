#include "platform/file_monitor.h"

#include <limits.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

struct lw_monitored_directory {
    int watch_descriptor;
    char *path; /* NULL if out of memory */
};

void lw_file_monitor_init(lw_file_monitor *monitor) {
    *monitor = (lw_file_monitor){.descriptor = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
}

static int compare_directories(const void *first, const void *second) {
    return ((const lw_monitored_directory *)first)->watch_descriptor -
           ((const lw_monitored_directory *)second)->watch_descriptor;
}

static lw_monitored_directory *find_directory(const lw_file_monitor *monitor,
                                              int watch_descriptor) {
    if (!monitor->directory_count)
        return NULL;
    return bsearch(&(lw_monitored_directory){.watch_descriptor = watch_descriptor},
                   monitor->directories, monitor->directory_count, sizeof *monitor->directories,
                   compare_directories);
}

void lw_file_monitor_add_directory(lw_file_monitor *monitor, const char *path) {
    int watch_descriptor = inotify_add_watch(
        monitor->descriptor, path, IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_EXCL_UNLINK);
    if (watch_descriptor < 0)
        return;
    lw_monitored_directory *directory = find_directory(monitor, watch_descriptor);
    if (directory) {
        char *current_path = strdup(path); /* the directory may have been renamed */
        if (current_path) {
            free(directory->path);
            directory->path = current_path;
        }
        return;
    }
    lw_monitored_directory *directories =
        reallocarray(monitor->directories, monitor->directory_count + 1, sizeof *directories);
    if (!directories)
        return;
    monitor->directories = directories;
    directory = &monitor->directories[monitor->directory_count++];
    for (; directory > monitor->directories && directory[-1].watch_descriptor > watch_descriptor;
         directory--)
        *directory = directory[-1];
    *directory =
        (lw_monitored_directory){.watch_descriptor = watch_descriptor, .path = strdup(path)};
}

static void dispatch_event(lw_file_monitor *monitor, const struct inotify_event *event,
                           lw_file_event_callback callback, void *user_data) {
    lw_monitored_directory *directory = find_directory(monitor, event->wd);
    if (event->mask & IN_Q_OVERFLOW) {
        callback(user_data, LW_EVENTS_LOST, "");
    } else if (directory && (event->mask & IN_IGNORED)) {
        free(directory->path);
        size_t later_count =
            (size_t)(monitor->directories + --monitor->directory_count - directory);
        memmove(directory, directory + 1, later_count * sizeof *directory);
    } else if (directory && directory->path && event->len && !(event->mask & IN_ISDIR)) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", directory->path, event->name);
        callback(user_data,
                 event->mask & IN_MOVED_TO      ? LW_FILE_RENAMED
                 : event->mask & IN_CLOSE_WRITE ? LW_FILE_CLOSED
                                                : LW_FILE_WRITTEN,
                 path);
    }
}

void lw_file_monitor_read_events(lw_file_monitor *monitor, int timeout_milliseconds,
                                 lw_file_event_callback callback, void *user_data) {
    enum { MAX_READ_COUNT = 256 }; /* enough for a full queue; a busy writer could never end it */
    alignas(struct inotify_event) char buffer[1 << 14];
    if (poll(&(struct pollfd){.fd = monitor->descriptor, .events = POLLIN}, 1,
             timeout_milliseconds) <= 0)
        return;
    ssize_t length;
    for (int i = 0;
         i < MAX_READ_COUNT && (length = read(monitor->descriptor, buffer, sizeof buffer)) > 0; i++)
        for (const char *next = buffer; next < buffer + length;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            dispatch_event(monitor, event, callback, user_data);
            next += sizeof *event + event->len;
        }
}

void lw_file_monitor_free(lw_file_monitor *monitor) {
    for (size_t i = 0; i < monitor->directory_count; i++)
        free(monitor->directories[i].path);
    free(monitor->directories);
    if (monitor->descriptor >= 0)
        close(monitor->descriptor);
}
