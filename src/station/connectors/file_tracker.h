/* The state of each file in a watched directory: whether it is ingested, and whether it is
 * complete.
 *
 * A pending file on a local disk is kept open, so that its content can still be read after another
 * file has been renamed over it. */
#pragma once

#include "platform/file_access.h"
#include "platform/file_monitor.h"
#include "station/core/counters.h"
#include "store/connector_state.h"

enum { LW_MAX_OPEN_FILES = 256 };

typedef struct {
    char text[64]; /* size and modification time, as the store keeps them */
} lw_file_state;

/* Times are by lw_get_monotonic_seconds. */
typedef struct {
    lw_file_state state; /* empty until a scan has seen the file */
    uint64_t file_id;
    uint64_t size_bytes;
    lw_file_outcome outcome;
    double change_time;     /* when `state` was first seen */
    double pending_time;    /* when it last became pending */
    bool was_overwritten;   /* it has changed since then without growing */
    bool is_reported;       /* as unsettled */
    bool is_present;        /* seen since the last lw_file_tracker_forget_absent */
    bool is_unread_rename;  /* it arrived by a rename, and so complete, and has not been read */
    lw_writer_state writer; /* according to the events */
    int descriptor;         /* -1 unless it is kept open */
} lw_tracked_file;

typedef struct {
    char *path;
    int descriptor;
} lw_replaced_file;

/* Paths start with `root`. */
typedef struct {
    lw_station *station;
    const lw_metric_spec *overwritten_metric; /* counts the files that were replaced unread */
    const char *root;                         /* does not end in a slash, unless it is "/" */
    lw_file_monitor monitor;
    lw_string_set paths;
    lw_tracked_file *files; /* by the path's index */
    size_t file_capacity;
    lw_replaced_file replaced_files[LW_MAX_OPEN_FILES]; /* unread, the oldest first */
    size_t replaced_count;
    size_t open_count;
    lw_file_info own_files[3]; /* the store, standard output and standard error */
} lw_file_tracker;

/* Initializes `tracker` with no files. `root` must outlive it. */
void lw_file_tracker_init(lw_file_tracker *tracker, lw_station *station, const char *root,
                          const lw_metric_spec *overwritten_metric);
/* Closes the open files and frees the members. */
void lw_file_tracker_free(lw_file_tracker *tracker);
/* Whether the station itself writes this file. Opening the store's would drop SQLite's locks. */
bool lw_file_tracker_is_own_file(const lw_file_tracker *tracker, const lw_file_info *info);
/* Returns the suffix of `path` after the root. */
const char *lw_file_tracker_get_relative_path(const lw_file_tracker *tracker, const char *path);

/* Waits up to `timeout_milliseconds` for file events and applies them. Can move `tracker->files`.
 */
void lw_file_tracker_read_events(lw_file_tracker *tracker, int timeout_milliseconds);
/* Records what a scan found at `path`, and sets `*index`. Can move `tracker->files`. */
lw_status lw_file_tracker_update_file(lw_file_tracker *tracker, const char *path,
                                      const lw_file_info *info, bool is_local, size_t *index,
                                      lw_error *error);
/* Closes `file`. To be called once the file's current content has been read. */
void lw_file_tracker_release_file(lw_file_tracker *tracker, lw_tracked_file *file);
/* Removes the first of `replaced_files`. */
void lw_file_tracker_release_replaced(lw_file_tracker *tracker);
/* Counts a file that was replaced and can no longer be read. */
void lw_file_tracker_report_overwritten(const lw_file_tracker *tracker, const char *path);
/* Removes the files that the last scan did not find. Changes the indices. */
void lw_file_tracker_forget_absent(lw_file_tracker *tracker);

/* Returns the state that identifies the current content of a file. */
lw_file_state lw_get_file_state(const lw_file_info *info);
/* Whether a file's name marks it as hidden, temporary, or as documentation. */
bool lw_is_ignored_file_name(const char *name);
