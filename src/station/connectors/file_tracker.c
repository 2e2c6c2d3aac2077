#include "station/connectors/file_tracker.h"

#include "platform/clock.h"
#include "platform/standard_streams.h"
#include "readers/common.h"
#include "readers/registry.h"

#include <stdlib.h>
#include <string.h>

lw_file_state lw_get_file_state(const lw_file_info *info) {
    enum { NANOSECONDS_PER_SECOND = 1000000000 };
    lldiv_t time = lldiv(info->modification_time_ns, NANOSECONDS_PER_SECOND);
    if (time.rem < 0) /* before the Unix epoch */
        time = (lldiv_t){.quot = time.quot - 1, .rem = time.rem + NANOSECONDS_PER_SECOND};
    lw_file_state state;
    lw_format_string(state.text, sizeof state.text, "%llu@%lld.%09lld",
                     (unsigned long long)info->size_bytes, time.quot, time.rem);
    return state;
}

bool lw_is_ignored_file_name(const char *name) {
    static const char *const patterns[] = {
        ".*",        "~*",         "*~",           "*.tmp",        "*.temp", "*.part",
        "*.partial", "*.filepart", "*.crdownload", "*.swp",        "*.bak",  "*.lock",
        "*-wal",     "*-shm",      "*-journal",    "*.tmp[.0-9]*", "tmp*",   "desktop.ini"};
    if (*name != '.' && lw_is_data_file(name))
        return false;
    for (size_t i = 0; i < LW_COUNT(patterns); i++)
        if (lw_matches_wildcard(patterns[i], name))
            return true;
    return lw_matches_keyword(name, lw_get_stem_length(name), "readme|license|licence");
}

void lw_file_tracker_init(lw_file_tracker *tracker, lw_station *station, const char *root,
                          const lw_metric_spec *overwritten_metric) {
    *tracker = (lw_file_tracker){
        .station = station, .overwritten_metric = overwritten_metric, .root = root};
    lw_file_monitor_init(&tracker->monitor);
    lw_store_get_file_info(lw_station_get_store(station, LW_WRITER_CONNECTION),
                           &tracker->own_files[0]);
    lw_get_stream_info(LW_STDOUT, &tracker->own_files[1]);
    lw_get_stream_info(LW_STDERR, &tracker->own_files[2]);
}

bool lw_file_tracker_is_own_file(const lw_file_tracker *tracker, const lw_file_info *info) {
    for (size_t i = 0; i < LW_COUNT(tracker->own_files); i++)
        if (tracker->own_files[i].file_id == info->file_id &&
            tracker->own_files[i].device_id == info->device_id)
            return true;
    return false;
}

const char *lw_file_tracker_get_relative_path(const lw_file_tracker *tracker, const char *path) {
    const char *rest = path + strlen(tracker->root);
    return rest + strspn(rest, "/");
}

void lw_file_tracker_release_file(lw_file_tracker *tracker, lw_tracked_file *file) {
    if (file->descriptor >= 0) {
        lw_close_descriptor(&file->descriptor);
        tracker->open_count--;
    }
    file->descriptor = -1;
    file->is_unread_rename = false;
}

void lw_file_tracker_release_replaced(lw_file_tracker *tracker) {
    free(tracker->replaced_files[0].path);
    lw_close_descriptor(&tracker->replaced_files[0].descriptor);
    tracker->open_count--;
    memmove(tracker->replaced_files, tracker->replaced_files + 1,
            --tracker->replaced_count * sizeof(lw_replaced_file));
}

static void keep_file_open(lw_file_tracker *tracker, size_t index, size_t max_open_count) {
    lw_tracked_file *file = &tracker->files[index];
    if (file->descriptor >= 0 || tracker->open_count >= max_open_count)
        return;
    file->descriptor = lw_open_file_nonblocking(lw_string_set_get(&tracker->paths, index));
    tracker->open_count += file->descriptor >= 0;
}

static bool is_unlinked(const lw_tracked_file *file) {
    lw_file_info info;
    return file->descriptor >= 0 && lw_get_descriptor_info(file->descriptor, &info) &&
           !info.link_count;
}

static bool has_open_file(const lw_tracked_file *file, uint64_t file_id) {
    lw_file_info info;
    return file->descriptor >= 0 && lw_get_descriptor_info(file->descriptor, &info) &&
           info.file_id == file_id;
}

/* Releases the file, and queues it for reading if it `is_complete` and has no name any more. */
static void retire_file(lw_file_tracker *tracker, size_t index, bool is_complete) {
    lw_tracked_file *file = &tracker->files[index];
    char *path = is_complete && is_unlinked(file)
                     ? lw_copy_string(lw_string_set_get(&tracker->paths, index))
                     : NULL;
    if (path) {
        tracker->replaced_files[tracker->replaced_count++] =
            (lw_replaced_file){.path = path, .descriptor = file->descriptor};
        file->descriptor = -1;
    }
    lw_file_tracker_release_file(tracker, file);
}

/* Returns LW_NONE if out of memory. */
static size_t find_or_add_file(lw_file_tracker *tracker, const char *path) {
    size_t count = tracker->paths.count;
    if (!lw_reserve_capacity(&tracker->files, &tracker->file_capacity, count + 1,
                             sizeof *tracker->files))
        return LW_NONE;
    size_t index = lw_string_set_add(&tracker->paths, path);
    if (index == count)
        tracker->files[index] = (lw_tracked_file){.descriptor = -1};
    if (index != LW_NONE)
        tracker->files[index].is_present = true;
    return index;
}

static void restart_pending_period(lw_tracked_file *file) {
    file->pending_time = lw_get_monotonic_seconds();
    file->was_overwritten = false;
    file->is_reported = false;
}

void lw_file_tracker_report_overwritten(const lw_file_tracker *tracker, const char *path) {
    lw_increment_counter(tracker->station, tracker->overwritten_metric, 1);
    lw_log_note(lw_station_get_context(tracker->station), "%s was replaced before it could be read",
                path);
}

static void handle_rename(lw_file_tracker *tracker, size_t index) {
    lw_tracked_file *file = &tracker->files[index];
    const char *path = lw_string_set_get(&tracker->paths, index);
    lw_file_info info;
    bool exists = lw_get_file_info(path, &info);
    if (file->descriptor >= 0 && !(exists && has_open_file(file, info.file_id))) {
        retire_file(tracker, index, file->writer != LW_WRITER_ACTIVE);
    } else if (file->is_unread_rename) {
        lw_file_tracker_report_overwritten(tracker, path);
    }
    if (!exists || info.type != LW_FILE_TYPE_REGULAR || lw_file_tracker_is_own_file(tracker, &info))
        return;
    keep_file_open(tracker, index, LW_MAX_OPEN_FILES);
    file->is_unread_rename = true;
    restart_pending_period(file);
}

static void handle_event(void *user_data, lw_file_event event, const char *path) {
    lw_file_tracker *tracker = user_data;
    for (size_t i = 0; event == LW_EVENTS_LOST && i < tracker->paths.count; i++)
        tracker->files[i].writer = LW_WRITER_UNKNOWN;
    if (event == LW_EVENTS_LOST || lw_is_ignored_file_name(lw_get_base_name(path)))
        return;
    size_t index = find_or_add_file(tracker, path);
    if (index == LW_NONE)
        return;
    if (event == LW_FILE_RENAMED)
        handle_rename(tracker, index);
    tracker->files[index].writer = event == LW_FILE_WRITTEN ? LW_WRITER_ACTIVE : LW_WRITER_FINISHED;
}

void lw_file_tracker_read_events(lw_file_tracker *tracker, int timeout_milliseconds) {
    lw_file_monitor_read_events(&tracker->monitor, timeout_milliseconds, handle_event, tracker);
}

static lw_status record_change(lw_file_tracker *tracker, size_t index, const lw_file_info *info,
                               lw_error *error) {
    lw_tracked_file *file = &tracker->files[index];
    lw_file_state state = lw_get_file_state(info);
    bool is_new = !*file->state.text;
    lw_file_outcome outcome = LW_FILE_PENDING;
    if (is_new) {
        lw_store *store = lw_station_get_store(tracker->station, LW_QUEUE_CONNECTION);
        const char *path = lw_string_set_get(&tracker->paths, index);
        lw_store_begin_transaction(store, LW_STORE_READ);
        outcome = lw_store_get_file_outcome(store, lw_file_tracker_get_relative_path(tracker, path),
                                            state.text);
        LW_TRY(lw_store_end_transaction(store, error));
    }
    if (is_new || file->outcome != LW_FILE_PENDING)
        restart_pending_period(file);
    else if (!file->is_unread_rename && info->size_bytes <= file->size_bytes)
        file->was_overwritten = true;
    file->outcome = outcome;
    file->state = state;
    file->file_id = info->file_id;
    file->size_bytes = info->size_bytes;
    file->change_time = lw_get_monotonic_seconds();
    return LW_OK;
}

lw_status lw_file_tracker_update_file(lw_file_tracker *tracker, const char *path,
                                      const lw_file_info *info, bool is_local, size_t *index,
                                      lw_error *error) {
    *index = find_or_add_file(tracker, path);
    if (*index == LW_NONE)
        return lw_fail_out_of_memory(error);
    if (is_unlinked(&tracker->files[*index]))
        lw_file_tracker_read_events(tracker, 0); /* they distinguish a rename from a deletion */
    lw_tracked_file *file = &tracker->files[*index];
    if (is_unlinked(file))
        retire_file(tracker, *index, file->is_unread_rename);
    /* A network file system may change its inode numbers. */
    if (strcmp(file->state.text, lw_get_file_state(info).text) != 0 ||
        (is_local && file->file_id != info->file_id))
        LW_TRY(record_change(tracker, *index, info, error));
    /* On a network share, an open file would make the writer's rename fail. */
    if (file->outcome == LW_FILE_PENDING && is_local)
        keep_file_open(tracker, *index, LW_MAX_OPEN_FILES / 2); /* the rest are for renamed files */
    else if (has_open_file(file, file->file_id))
        lw_file_tracker_release_file(tracker, file);
    return LW_OK;
}

void lw_file_tracker_forget_absent(lw_file_tracker *tracker) {
    size_t absent_count = 0;
    for (size_t i = 0; i < tracker->paths.count; i++) {
        if (tracker->files[i].is_present)
            continue;
        retire_file(tracker, i, tracker->files[i].is_unread_rename);
        absent_count++;
    }
    LW_AUTO(lw_string_set_free) lw_string_set old_paths = {0};
    if (absent_count) {
        old_paths = tracker->paths;
        tracker->paths = (lw_string_set){0};
    }
    for (size_t i = 0; i < old_paths.count; i++) {
        size_t index = tracker->files[i].is_present
                           ? lw_string_set_add(&tracker->paths, lw_string_set_get(&old_paths, i))
                           : LW_NONE;
        if (index == LW_NONE)
            lw_file_tracker_release_file(tracker, &tracker->files[i]);
        else
            tracker->files[index] = tracker->files[i];
    }
    for (size_t i = 0; i < tracker->paths.count; i++)
        tracker->files[i].is_present = false;
}

void lw_file_tracker_free(lw_file_tracker *tracker) {
    for (size_t i = 0; i < tracker->paths.count; i++)
        lw_file_tracker_release_file(tracker, &tracker->files[i]);
    while (tracker->replaced_count)
        lw_file_tracker_release_replaced(tracker);
    free(tracker->files);
    lw_string_set_free(&tracker->paths);
    lw_file_monitor_free(&tracker->monitor);
}
