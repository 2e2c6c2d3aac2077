#include "readers/directory_reader.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "platform/directory_walk.h"
#include "readers/common.h"
#include "readers/file_reader.h"
#include "readers/registry.h"

enum { MAX_DIRECTORY_DEPTH = 32, FILES_PER_BATCH = 64 };

static lw_status visit_entry(const lw_walk_entry *entry, const char *label_path,
                             lw_string_set *paths, size_t *skipped_count, lw_error *error) {
    if (entry->type == LW_WALK_UNREADABLE_DIRECTORY || entry->type == LW_WALK_INACCESSIBLE)
        return lw_fail(error, LW_IO_FAILED, "cannot read %s: it does not exist or is inaccessible",
                       entry->path);
    if (entry->depth > MAX_DIRECTORY_DEPTH)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: depth %zu exceeds the limit of %d nested directories", entry->path,
                       entry->depth, MAX_DIRECTORY_DEPTH);
    if (entry->type != LW_WALK_FILE || (label_path && lw_is_same_file(label_path, entry->path)))
        return LW_OK;
    if (entry->depth && !lw_is_data_file(entry->name))
        ++*skipped_count;
    else if (!lw_is_utf8(entry->path, strlen(entry->path)))
        return lw_fail(error, LW_BAD_DATA, "%s: the path is not valid UTF-8; rename the file",
                       entry->path);
    else if (lw_string_set_add(paths, entry->path) == LW_NONE)
        return lw_fail_out_of_memory(error);
    return LW_OK;
}

static bool is_hidden_entry(const lw_walk_entry *entry) {
    return entry->depth && (entry->name[0] == '.' || strcmp(entry->name, "__MACOSX") == 0);
}

/* Adds the data files under the newline-separated `root_list` to `paths`, except the label file. */
static lw_status list_data_files(const char *root_list, const char *label_path,
                                 const lw_context *context, lw_string_set *paths, lw_error *error) {
    LW_OWNED char *list = lw_copy_string(root_list);
    LW_OWNED const char **roots = lw_alloc_zeroed(strlen(root_list) + 1, sizeof *roots);
    if (!list || !roots)
        return lw_fail_out_of_memory(error);
    char *remainder;
    for (size_t i = 0; !i || roots[i - 1]; i++)
        roots[i] = strtok_r(i ? NULL : list, "\n", &remainder);
    LW_AUTO(lw_directory_walk_close)
    lw_directory_walk *walk = lw_directory_walk_open(roots, LW_WALK_BY_NAME);
    if (!walk)
        return lw_fail_system_call(error, "read", root_list);
    size_t skipped_count = 0;
    for (lw_walk_entry entry; lw_directory_walk_read_entry(walk, &entry);) {
        if (is_hidden_entry(&entry))
            lw_directory_walk_skip_subtree(walk);
        else
            LW_TRY(visit_entry(&entry, label_path, paths, &skipped_count, error));
    }
    if (!paths->count)
        return lw_fail(error, LW_BAD_DATA,
                       "%s contains no data file; expected one of the extensions %s", root_list,
                       lw_format_data_extensions().text);
    if (skipped_count)
        lw_log_note(context, "skipped %zu file%s in %s without a data file's name or extension",
                    skipped_count, lw_get_plural_suffix(skipped_count), root_list);
    return LW_OK;
}

/* One file, which one thread reads into its own table. */
typedef struct {
    const char *path;
    const lw_read_request *request;
    lw_table table;
    lw_status status;
    lw_error error;
} file_task;

static void run_file_task(void *tasks, size_t index, size_t worker_index) {
    (void)worker_index;
    file_task *task = (file_task *)tasks + index;
    task->status = lw_read_file(task->path, task->request, &task->table, NULL, &task->error);
}

static lw_status append_file(lw_table *table, file_task *task, lw_error *error) {
    for (size_t i = 0; task->status == LW_OK && i < task->table.column_count; i++)
        task->status = lw_table_check_unit(table, task->table.columns[i].name,
                                           task->table.columns[i].unit, task->path, &task->error);
    if (task->status == LW_OK)
        return lw_table_append(table, &task->table, error);
    bool is_recorded =
        task->status != LW_NO_MEMORY && lw_table_add_file(table, task->path) &&
        lw_table_add_rows(table, 1) && lw_table_set_row_line(table, table->row_count - 1, 0) &&
        lw_set_string(&table->files[table->file_count - 1].read_error, task->error.message);
    return is_recorded ? LW_OK : lw_fail_out_of_memory(error);
}

/* Reads `paths` in parallel batches, and appends them to `table` in order. */
static lw_status read_files(const lw_string_set *paths, const lw_read_request *request,
                            const lw_context *context, lw_table *table, lw_error *error) {
    LW_OWNED file_task *tasks = lw_alloc_zeroed(FILES_PER_BATCH, sizeof *tasks);
    if (!tasks)
        return lw_fail_out_of_memory(error);
    lw_read_request file_request = *request;
    file_request.thread_count = 1;
    const char *mismatched_path = NULL;
    for (size_t first = 0; first < paths->count; first += FILES_PER_BATCH) {
        LW_TRY(lw_report_progress(context, "reading", (double)first / (double)paths->count, "",
                                  error));
        size_t task_count = lw_min(FILES_PER_BATCH, paths->count - first);
        for (size_t i = 0; i < task_count; i++)
            tasks[i] =
                (file_task){.path = lw_string_set_get(paths, first + i), .request = &file_request};
        lw_run_parallel(request->thread_count, task_count, run_file_task, tasks);
        lw_status status = LW_OK;
        for (file_task *task = tasks; task < tasks + task_count; task++) {
            size_t column_count = table->column_count;
            status = status == LW_OK ? append_file(table, task, error) : status;
            if (!mismatched_path && column_count && task->status == LW_OK &&
                (table->column_count != column_count || task->table.column_count != column_count))
                mismatched_path = task->path;
            lw_table_free(&task->table);
        }
        LW_TRY(status);
    }
    if (!table->column_count)
        return lw_fail(error, LW_BAD_DATA, "%s", table->files[0].read_error);
    if (mismatched_path)
        lw_log_note(context, "the columns of %s differ from those of the preceding files",
                    mismatched_path);
    return LW_OK;
}

static const char *get_relative_path(const char *path, const char *root) {
    path += strlen(root);
    return path + strspn(path, "/");
}

static lw_column *add_path_column(lw_table *table, const char *name, const char *fallback_name,
                                  lw_column_source source) {
    return lw_add_implicit_column(table, lw_table_find_column(table, name) ? fallback_name : name,
                                  source);
}

/* Sets `column` to `text` in all rows of file `file_index`, and advances `*location_index` from
 * that file's first location to the next file's. Returns false if out of memory. */
static bool fill_file_rows(const lw_table *table, lw_column *column, size_t file_index,
                           size_t *location_index, const char *text, size_t length) {
    size_t first_row = table->locations[*location_index].row;
    while (*location_index < table->location_count &&
           table->locations[*location_index].file_index == file_index)
        ++*location_index;
    size_t end_row = *location_index < table->location_count ? table->locations[*location_index].row
                                                             : table->row_count;
    if (length && !lw_column_set_string(column, first_row, text, length))
        return false;
    for (size_t row = first_row; row < end_row; row++)
        column->cells[row] = column->cells[first_row];
    return true;
}

/* The forms of a file's id, in the order in which they are tried. */
enum { ID_STEM, ID_RELATIVE_STEM, ID_RELATIVE_PATH, ID_FORM_COUNT };

static const char *get_file_id(const char *path, const char *root, int form, size_t *length) {
    const char *last_slash = strrchr(path, '/');
    const char *id = form != ID_STEM ? get_relative_path(path, root)
                     : last_slash    ? last_slash + 1
                                     : path;
    *length = form == ID_RELATIVE_PATH ? strlen(id) : lw_get_stem_length(id);
    return id;
}

lw_status lw_add_file_name_column(lw_table *table, const char *root, lw_error *error) {
    lw_column *column = add_path_column(table, "id", "file name", LW_SOURCE_IMPLICIT_ID);
    if (!column)
        return lw_fail_out_of_memory(error);
    for (int form = ID_STEM; form < ID_FORM_COUNT && column->strings.count < table->file_count;
         form++) {
        lw_string_set_free(&column->strings);
        for (size_t file = 0, location_index = 0; file < table->file_count; file++) {
            size_t length;
            const char *id = get_file_id(table->files[file].path, root, form, &length);
            if (!fill_file_rows(table, column, file, &location_index, id, length))
                return lw_fail_out_of_memory(error);
        }
    }
    return LW_OK;
}

/* Returns the subdirectory at the 0-based `level` below `root`, and writes the length of its name:
 * 0 if `path` is not nested that deeply. */
static const char *get_subdirectory(const char *path, const char *root, size_t level,
                                    size_t *length) {
    path = get_relative_path(path, root);
    for (; level && strchr(path, '/'); level--)
        path = strchr(path, '/') + 1;
    *length = strchr(path, '/') ? strcspn(path, "/") : 0;
    return path;
}

/* Adds one column per level of subdirectories: "label" if there is one level, otherwise "folder1",
 * "folder2", ... */
static lw_status add_subdirectory_columns(lw_table *table, const char *root, lw_error *error) {
    size_t level_count = 0;
    size_t length;
    for (size_t file = 0; file < table->file_count; file++)
        while (get_subdirectory(table->files[file].path, root, level_count, &length) && length)
            level_count++;
    for (size_t level = 0; level < level_count; level++) {
        char name[32];
        lw_format_string(name, sizeof name, "folder%zu", level + 1);
        lw_column *column = add_path_column(table, level_count == 1 ? "label" : name, "folder name",
                                            LW_SOURCE_IMPLICIT_LABEL);
        for (size_t file = 0, location_index = 0; file < table->file_count; file++) {
            const char *subdirectory =
                get_subdirectory(table->files[file].path, root, level, &length);
            if (!column ||
                !fill_file_rows(table, column, file, &location_index, subdirectory, length))
                return lw_fail_out_of_memory(error);
        }
    }
    return LW_OK;
}

/* Returns the deepest directory that contains all `paths`, owned; NULL if out of memory. */
static char *find_common_directory(const lw_string_set *paths) {
    const char *first_path = lw_string_set_get(paths, 0);
    size_t length = strlen(first_path);
    for (size_t i = 0; i < paths->count; i++)
        while (length && (first_path[length - 1] != '/' ||
                          strncmp(first_path, lw_string_set_get(paths, i), length) != 0))
            length--;
    return lw_copy_prefix(first_path, length);
}

lw_status lw_read_directory(const char *path, const lw_read_request *request,
                            const lw_context *context, lw_table *table, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set paths = {0};
    LW_TRY(list_data_files(path, request->config->label_path, context, &paths, error));
    LW_TRY(read_files(&paths, request, context, table, error));
    LW_OWNED char *root = strchr(path, '\n') ? find_common_directory(&paths) : lw_copy_string(path);
    if (!root)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_add_file_name_column(table, root, error));
    return add_subdirectory_columns(table, root, error);
}
