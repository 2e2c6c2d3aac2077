/* A watched directory. It is polled, since network shares send no events. Files are only read. */
#include "platform/clock.h"
#include "platform/directory_walk.h"
#include "platform/network_filesystem.h"
#include "readers/registry.h"
#include "station/connectors/file_tracker.h"
#include "station/connectors/verdict_printer.h"
#include "station/core/commit.h"
#include "station/core/connector.h"
#include "station/core/ingestion.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILES_PER_COMMIT = 32 };
/* How long a file must stay unchanged before it is read: if its ending is complete, if its last
 * line is cut off, if its writer state is unknown, and if a local process has it open for writing.
 */
static const double settle_seconds = 1.5;
static const double cut_line_settle_seconds = 8;
static const double unknown_writer_settle_seconds = 30;
static const double active_writer_settle_seconds = 300;
static const double unsettled_report_seconds = 10;

typedef struct {
    const char *path;
} watch_config;

static const lw_option_spec specs[] = {
    {.info = {"watch", "DIR",
              "predict the files that appear in this directory; a subdirectory names a recipe",
              LW_FOR_SERVE},
     .field_offset = offsetof(watch_config, path)}};
static const lw_option_group option_group = {.config_size = sizeof(watch_config), LW_SPECS(specs)};

static const lw_component directory_component = {
    .name = "folder", .recovery_message = "the watched directory has recovered"};

enum { SKIPPED_METRIC, UNSETTLED_METRIC, OVERWRITTEN_METRIC };
static const lw_metric_spec metrics[] = {
    [SKIPPED_METRIC] = {.name = "skipped_files",
                        .help =
                            "Files in the watched directory that are temporary or hold no data."},
    [UNSETTLED_METRIC] =
        {.name = "unsettled_files",
         .help = "Files in the watched directory that are still being written after 10 s."},
    [OVERWRITTEN_METRIC] = {.name = "overwritten_files",
                            .help = "Watched files that were replaced before they could be read.",
                            .is_counter = true}};

/* A file whose records wait for the next commit. */
typedef struct {
    size_t index; /* in the tracker */
    char *relative_path;
    lw_file_state state;
} queued_file;

typedef struct {
    lw_station *station;
    lw_file_tracker tracker;
    lw_record_batch batches[MAX_FILES_PER_COMMIT];
    queued_file queued_files[MAX_FILES_PER_COMMIT];
    size_t queued_count;
    /* Of the current scan */
    bool *is_local; /* by depth: whether the ancestor directory is on a local file system */
    size_t depth_capacity;
    size_t skipped_count;
    size_t unsettled_count;
    lw_error fault;
} directory_watcher;

static void commit_files(directory_watcher *watcher) {
    lw_status status =
        lw_commit_batches(watcher->station, watcher->batches, watcher->queued_count, NULL);
    for (size_t i = 0; i < watcher->queued_count; i++) {
        if (status == LW_OK)
            watcher->tracker.files[watcher->queued_files[i].index].outcome =
                watcher->batches[i].record_count ? LW_FILE_INGESTED : LW_FILE_SKIPPED;
        lw_record_batch_free(&watcher->batches[i]);
        free(watcher->queued_files[i].relative_path);
    }
    watcher->queued_count = 0;
}

static bool has_complete_ending(const lw_buffer *content) {
    const char *end = content->bytes + content->length;
    while (end > content->bytes && !end[-1])
        end--; /* as in UTF-16 and in a workbook */
    return end > content->bytes &&
           (strchr("\r\n}]", end[-1]) || strncmp(content->bytes, "PK", 2) == 0);
}

/* Does not decompress them, since a file that cannot be decompressed must be stored too. */
static lw_status read_bytes(int descriptor, const char *path, lw_buffer *content, lw_error *error) {
    char buffer[1 << 16];
    ptrdiff_t count = 1;
    while (count > 0 && content->length <= LW_MAX_MESSAGE_BYTES && !content->failed) {
        count = lw_read_at_offset(descriptor, buffer, sizeof buffer, content->length);
        lw_buffer_append_bytes(content, buffer, count > 0 ? (size_t)count : 0);
    }
    return count < 0 ? lw_fail_system_call(error, "read", path)
                     : lw_buffer_check_allocation(content, error);
}

/* Leaves `batch` with no records if the file is skipped: it cannot be read as data, and neither
 * its name nor its content suggests that it is meant to be. */
static lw_status ingest_content(directory_watcher *watcher, const char *path, lw_buffer content,
                                lw_record_batch *batch, lw_error *error) {
    const char *relative_path = lw_file_tracker_get_relative_path(&watcher->tracker, path);
    char recipe[LW_NAME_SIZE];
    lw_format_string(recipe, sizeof recipe, "%.*s",
                     strchr(relative_path, '/') ? (int)strcspn(relative_path, "/") : 0,
                     relative_path);
    lw_message message = {.source = "folder",
                          .recipe = recipe,
                          .file_name = lw_get_base_name(path),
                          .content = content,
                          .is_too_large = content.length > LW_MAX_MESSAGE_BYTES,
                          .output = LW_PRINTER_OUTPUT};
    LW_TRY(lw_ingest_message(watcher->station, message, batch, error));
    bool is_text = content.length && !memchr(content.bytes, '\0', content.length);
    if (batch->records->is_table || is_text || lw_is_data_file(message.file_name))
        return LW_OK;
    lw_record_batch skipped = {.file_path = batch->file_path, .file_state = batch->file_state};
    lw_record_batch_free(batch);
    *batch = skipped;
    return LW_OK;
}

static lw_status queue_file(directory_watcher *watcher, size_t index, const char *path,
                            lw_buffer content, lw_error *error) {
    lw_tracked_file *file = &watcher->tracker.files[index];
    queued_file *entry = &watcher->queued_files[watcher->queued_count];
    lw_record_batch *batch = &watcher->batches[watcher->queued_count];
    LW_OWNED char *relative_path =
        lw_copy_string(lw_file_tracker_get_relative_path(&watcher->tracker, path));
    if (!relative_path)
        return lw_fail_out_of_memory(error);
    *entry = (queued_file){.index = index, .state = file->state};
    *batch = (lw_record_batch){.file_path = relative_path, .file_state = entry->state.text};
    lw_status status = ingest_content(watcher, path, content, batch, error);
    if (status != LW_OK) {
        lw_record_batch_free(batch);
        return status;
    }
    entry->relative_path = lw_move_pointer(&relative_path);
    lw_file_tracker_release_file(&watcher->tracker, file);
    if (++watcher->queued_count == MAX_FILES_PER_COMMIT)
        commit_files(watcher);
    return LW_OK;
}

static void report_unsettled_file(directory_watcher *watcher, lw_tracked_file *file,
                                  const char *path) {
    if (lw_get_monotonic_seconds() - file->pending_time < unsettled_report_seconds)
        return;
    watcher->unsettled_count++;
    if (file->was_overwritten)
        lw_error_set_message(
            &watcher->fault,
            "%s keeps being overwritten before it can be read; write each part to a "
            "file of its own",
            path);
    else if (!file->is_reported)
        lw_log_note(lw_station_get_context(watcher->station),
                    "%s is still being written after %g s", path, unsettled_report_seconds);
    file->is_reported = true;
}

static lw_status read_settled_file(directory_watcher *watcher, const lw_walk_entry *entry,
                                   size_t index, bool is_local, lw_error *error) {
    const char *path = entry->path;
    double unchanged_seconds =
        lw_get_monotonic_seconds() - watcher->tracker.files[index].change_time;
    if (unchanged_seconds < settle_seconds) {
        report_unsettled_file(watcher, &watcher->tracker.files[index], path);
        return LW_OK;
    }
    lw_file_tracker_read_events(&watcher->tracker, 0);
    lw_tracked_file *file = &watcher->tracker.files[index];
    LW_AUTO(lw_close_descriptor) int descriptor = lw_open_file_nonblocking(path);
    if (descriptor < 0)
        return errno == ENOENT ? LW_OK : lw_fail_system_call(error, "read", path);
    lw_writer_state writer =
        is_local ? lw_get_writer_state(descriptor, file->writer) : LW_WRITER_FINISHED;
    if (writer == LW_WRITER_ACTIVE && unchanged_seconds < active_writer_settle_seconds) {
        report_unsettled_file(watcher, file, path);
        return LW_OK;
    }
    double age_seconds = fmax(unchanged_seconds,
                              lw_get_unix_seconds() - (double)entry->info.metadata_change_seconds);
    if (writer == LW_WRITER_UNKNOWN && age_seconds < unknown_writer_settle_seconds)
        return LW_OK;
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    LW_TRY(read_bytes(descriptor, path, &content, error));
    lw_file_info info;
    if (!lw_get_descriptor_info(descriptor, &info) || (is_local && info.file_id != file->file_id) ||
        strcmp(lw_get_file_state(&info).text, file->state.text) != 0 ||
        (unchanged_seconds < cut_line_settle_seconds && !has_complete_ending(&content)))
        return LW_OK;
    return queue_file(watcher, index, path, content, error);
}

static lw_status ingest_replaced_files(directory_watcher *watcher, lw_error *error) {
    lw_file_tracker *tracker = &watcher->tracker;
    for (; tracker->replaced_count; lw_file_tracker_release_replaced(tracker)) {
        const lw_replaced_file *file = &tracker->replaced_files[0];
        LW_AUTO(lw_buffer_free) lw_buffer content = {0};
        LW_AUTO(lw_record_batch_free) lw_record_batch batch = {0};
        if (lw_get_writer_state(file->descriptor, LW_WRITER_FINISHED) == LW_WRITER_ACTIVE ||
            read_bytes(file->descriptor, file->path, &content, NULL) != LW_OK) {
            lw_file_tracker_report_overwritten(tracker, file->path);
            continue;
        }
        LW_TRY(ingest_content(watcher, file->path, content, &batch, error));
        LW_TRY(lw_commit_batches(watcher->station, &batch, 1, error));
    }
    return LW_OK;
}

static lw_status visit_file(directory_watcher *watcher, const lw_walk_entry *entry,
                            lw_error *error) {
    if (lw_file_tracker_is_own_file(&watcher->tracker, &entry->info))
        return LW_OK;
    if (lw_is_ignored_file_name(entry->name)) {
        watcher->skipped_count++;
        return LW_OK;
    }
    bool is_local = watcher->is_local[entry->depth - 1];
    size_t index;
    LW_TRY(lw_file_tracker_update_file(&watcher->tracker, entry->path, &entry->info, is_local,
                                       &index, error));
    lw_file_outcome outcome = watcher->tracker.files[index].outcome;
    watcher->skipped_count += outcome == LW_FILE_SKIPPED;
    return outcome == LW_FILE_PENDING ? read_settled_file(watcher, entry, index, is_local, error)
                                      : LW_OK;
}

static lw_status visit_directory(directory_watcher *watcher, const lw_walk_entry *entry,
                                 lw_error *error) {
    if (!lw_reserve_capacity(&watcher->is_local, &watcher->depth_capacity, entry->depth + 1,
                             sizeof *watcher->is_local))
        return lw_fail_out_of_memory(error);
    watcher->is_local[entry->depth] = !lw_is_on_network_filesystem(entry->path);
    if (watcher->is_local[entry->depth])
        lw_file_monitor_add_directory(&watcher->tracker.monitor, entry->path);
    return LW_OK;
}

static void visit_entry(directory_watcher *watcher, lw_directory_walk *walk,
                        const lw_walk_entry *entry) {
    bool is_root = entry->depth == 0;
    if (entry->type == LW_WALK_DIRECTORY) {
        bool is_hidden = !is_root && entry->name[0] == '.';
        if (is_hidden || visit_directory(watcher, entry, &watcher->fault) != LW_OK)
            lw_directory_walk_skip_subtree(walk);
    } else if (entry->type == LW_WALK_UNREADABLE_DIRECTORY || is_root) {
        errno = entry->error_number ? entry->error_number : ENOTDIR;
        lw_error_set_from_errno(&watcher->fault, "read the watched directory", entry->path);
    } else if (entry->type == LW_WALK_FILE) {
        visit_file(watcher, entry, &watcher->fault);
    }
}

static void scan_directory(directory_watcher *watcher) {
    lw_station *station = watcher->station;
    const char *root = watcher->tracker.root;
    *watcher->fault.message = '\0';
    watcher->skipped_count = 0;
    watcher->unsettled_count = 0;
    ingest_replaced_files(watcher, &watcher->fault);
    /* The oldest files come first, so that a machine's readings stay in order. */
    lw_directory_walk *walk =
        lw_directory_walk_open((const char *[]){root, NULL}, LW_WALK_BY_MODIFICATION_TIME);
    if (!walk)
        lw_error_set_from_errno(&watcher->fault, "read the watched directory", root);
    lw_walk_entry entry;
    for (size_t i = 1;
         walk && !lw_station_is_stopping(station) && lw_directory_walk_read_entry(walk, &entry);
         i++) {
        enum { ENTRIES_BETWEEN_EVENT_READS = 256 };
        visit_entry(watcher, walk, &entry);
        if (i % ENTRIES_BETWEEN_EVENT_READS == 0)
            lw_file_tracker_read_events(&watcher->tracker, 0);
    }
    lw_directory_walk_close(&walk);
    commit_files(watcher);
    lw_file_tracker_forget_absent(&watcher->tracker);
    lw_set_gauge(station, &metrics[SKIPPED_METRIC], watcher->skipped_count);
    lw_set_gauge(station, &metrics[UNSETTLED_METRIC], watcher->unsettled_count);
    lw_set_health_fault(station, &directory_component,
                        *watcher->fault.message ? watcher->fault.message : NULL);
}

static lw_status watch_directory(const lw_connector_instance *instance, lw_error *error) {
    enum { POLL_MILLISECONDS = 50 };
    lw_station *station = instance->station;
    const watch_config *config = instance->config;
    const char *path = config->path;
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    LW_OWNED char *root = lw_copy_prefix(path, length);
    if (!root)
        return lw_fail_out_of_memory(error);
    directory_watcher watcher = {.station = station};
    lw_file_tracker_init(&watcher.tracker, station, root, &metrics[OVERWRITTEN_METRIC]);
    while (!lw_station_is_stopping(station)) {
        double start_time = lw_get_monotonic_seconds();
        scan_directory(&watcher);
        double next_scan_time = lw_get_monotonic_seconds() +
                                fmin(5, fmax(0.25, 4 * (lw_get_monotonic_seconds() - start_time)));
        while (!lw_station_is_stopping(station) && lw_get_monotonic_seconds() < next_scan_time)
            lw_file_tracker_read_events(&watcher.tracker, POLL_MILLISECONDS);
    }
    lw_file_tracker_read_events(&watcher.tracker, 0);
    ingest_replaced_files(&watcher, NULL);
    lw_file_tracker_free(&watcher.tracker);
    free(watcher.is_local);
    return LW_OK;
}

const lw_connector lw_watch_connector = {.name = "watch",
                                         .option_group = &option_group,
                                         .component = &directory_component,
                                         .metrics = metrics,
                                         .metric_count = LW_COUNT(metrics),
                                         .prints_verdicts = true,
                                         .run_session = watch_directory};
