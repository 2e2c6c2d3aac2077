/* The store under conditions that the command line cannot set up. */
#include "support.h"

#include "base/file.h"
#include "base/memory.h"
#include "store/maintenance.h"
#include "store/sql.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

static char directory[] = "/tmp/linewise-store-XXXXXX";
static const char path[] = "station.db";
static long simulated_filesystem_type;

int __real_statfs(const char *name, struct statfs *filesystem);
int __wrap_statfs(const char *name, struct statfs *filesystem) {
    int result = __real_statfs(name, filesystem);
    if (simulated_filesystem_type)
        filesystem->f_type = simulated_filesystem_type;
    return result;
}

static int remove_store(void **state) {
    (void)state;
    unlink(path);
    unlink("station.db-wal");
    unlink("station.db-shm");
    return 0;
}

static int64_t query_integer(lw_store *store, const char *sql) {
    lw_store_begin_transaction(store, LW_STORE_READ);
    int64_t value = lw_sql_execute(store, sql, "");
    assert_int_equal(lw_store_end_transaction(store, NULL), LW_OK);
    return value;
}

static int append_row(void *text, int column_count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < column_count; i++)
        lw_buffer_append_list_item(text, values[i] ? values[i] : "NULL");
    return 0;
}

/* Writes all that format 1 holds to `text`, and returns the store's format. */
static int64_t dump_store(lw_buffer *text) {
    LW_AUTO(lw_store_close) lw_store *store = NULL;
    assert_int_equal(lw_store_open(path, LW_STORE_READ, &store, NULL), LW_OK);
    assert_int_equal(sqlite3_exec(store->connection,
                                  "PRAGMA integrity_check; SELECT name FROM station; "
                                  "SELECT *, hex(levels) FROM records; SELECT * FROM labels; "
                                  "SELECT *, hex(content) FROM contents; SELECT * FROM changes; "
                                  "SELECT *, hex(file) FROM models",
                                  append_row, text, NULL),
                     SQLITE_OK);
    int64_t version = query_integer(store, "PRAGMA user_version");
    assert_int_equal(query_integer(store, "SELECT count(*) FROM sqlite_schema WHERE name IN "
                                          "('inbox', 'outbox', 'subscriptions')"),
                     version == 2 ? 3 : 0);
    return version;
}

static int writes_until_kill;

/* The fatal write is torn: only its first half reaches the file. */
static ssize_t write_or_kill(int descriptor, const void *bytes, size_t length, off_t offset) {
    bool is_fatal = --writes_until_kill == 0;
    ssize_t count = pwrite(descriptor, bytes, is_fatal ? length / 2 : length, offset);
    if (is_fatal)
        raise(SIGKILL);
    return count;
}

/* Migrates the store in a child process. Returns whether that was killed. */
static bool migrate_until_write(int write_count) {
    pid_t child = fork();
    if (!child) {
        lw_store *store;
        sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
        writes_until_kill = write_count;
        vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)write_or_kill);
        vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_or_kill);
        lw_status status = lw_store_open(path, LW_STORE_WRITE, &store, NULL);
        lw_store_close(&store);
        _exit(status != LW_OK);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status);
}

static void test_migration_survives_a_kill_at_every_write(void **state) {
    LW_AUTO(lw_buffer_free) lw_buffer original = {0};
    LW_AUTO(lw_buffer_free) lw_buffer expected = {0};
    assert_int_equal(lw_file_read(LW_COMPATIBILITY_DIRECTORY "/1/station.db", &original, NULL),
                     LW_OK);
    assert_int_equal(lw_file_write(path, &original, NULL), LW_OK);
    assert_int_equal(dump_store(&expected), 1);
    size_t kill_counts[3] = {0}; /* by the format that the kill left */
    for (int write_count = 1;; write_count++) {
        LW_AUTO(lw_buffer_free) lw_buffer after_kill = {0};
        LW_AUTO(lw_buffer_free) lw_buffer after_restart = {0};
        remove_store(state);
        assert_int_equal(lw_file_write(path, &original, NULL), LW_OK);
        if (!migrate_until_write(write_count))
            break;
        kill_counts[dump_store(&after_kill)]++;
        assert_string_equal(after_kill.bytes, expected.bytes);
        assert_false(migrate_until_write(-1));
        assert_int_equal(dump_store(&after_restart), 2);
        assert_string_equal(after_restart.bytes, expected.bytes);
    }
    assert_in_range(kill_counts[1], 5, SIZE_MAX);
    assert_in_range(kill_counts[2], 5, SIZE_MAX);
}

static void test_store_on_network_filesystem_is_rejected(void **state) {
    (void)state;
    const long network_types[] = {NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC};
    lw_store *store;
    lw_error error;
    for (size_t i = 0; i < LW_COUNT(network_types); i++) {
        simulated_filesystem_type = network_types[i];
        assert_int_equal(lw_store_open(path, LW_STORE_WRITE, &store, &error), LW_BAD_CALL);
        lw_store_close(&store);
        assert_non_null(strstr(error.message, "on a network file system"));
        assert_false(lw_is_regular_file(path));
    }
    simulated_filesystem_type = FUSE_SUPER_MAGIC; /* a local disk, by its mount's type */
    assert_int_equal(lw_store_open(path, LW_STORE_WRITE, &store, &error), LW_OK);
    lw_store_close(&store);
    simulated_filesystem_type = NFS_SUPER_MAGIC;
    assert_int_equal(lw_store_open(path, LW_STORE_WRITE, &store, &error), LW_BAD_CALL);
    lw_store_close(&store);
    assert_int_equal(lw_store_open(path, LW_STORE_READ, &store, &error), LW_OK);
    lw_store_close(&store);
    simulated_filesystem_type = 0;
}

static int count_call(void *count) {
    ++*(size_t *)count;
    return 0;
}

/* Returns the hundreds of SQLite instructions that one pass takes. Every other record is labelled,
 * and only the last one has not expired. */
static size_t measure_retention(int64_t record_count) {
    LW_AUTO(lw_store_close) lw_store *store = NULL;
    remove_store(NULL);
    assert_int_equal(lw_store_open(path, LW_STORE_WRITE, &store, NULL), LW_OK);
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    lw_sql_execute(store,
                   "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers "
                   "WHERE n <= ?1) INSERT INTO records (time, recipe, id, source, usable, held, "
                   "sampled, label, answer) SELECT n, '', n, 'http', 1, 0, 0, iif(n % 2, NULL, "
                   "'OK'), '[]' FROM numbers",
                   "i", record_count);
    assert_int_equal(lw_store_end_transaction(store, NULL), LW_OK);
    size_t instruction_count = 0;
    sqlite3_progress_handler(store->connection, 100, count_call, &instruction_count);
    int64_t cursor = 0;
    do
        assert_int_equal(lw_store_delete_expired(store, (double)record_count + 1, &cursor, NULL),
                         LW_OK);
    while (cursor);
    sqlite3_progress_handler(store->connection, 0, NULL, NULL);
    assert_int_equal(query_integer(store, "SELECT count(label) FROM records"), record_count / 2);
    assert_int_equal(query_integer(store, "SELECT count(*) FROM records"), record_count / 2 + 1);
    return instruction_count;
}

static void test_retention_takes_linear_work(void **state) {
    (void)state;
    size_t instruction_count = measure_retention(5000);
    assert_in_range(measure_retention(40000), 7 * instruction_count, 9 * instruction_count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_migration_survives_a_kill_at_every_write, remove_store),
        cmocka_unit_test_teardown(test_store_on_network_filesystem_is_rejected, remove_store),
        cmocka_unit_test_teardown(test_retention_takes_linear_work, remove_store)};
    if (!mkdtemp(directory) || chdir(directory) != 0)
        return 1;
    int failure_count = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(directory);
    return failure_count;
}
