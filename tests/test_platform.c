/* Tests the contract of the portable headers in platform/, which every port must meet. */
#include "support.h"

#include "base/file.h"
#include "platform/atomic_file.h"
#include "platform/calendar.h"
#include "platform/clock.h"
#include "platform/directory_walk.h"
#include "platform/thread.h"

#include <stdio.h>
#include <unistd.h>

enum { THREAD_COUNT = 4 };

static char work_directory[] = "/tmp/linewise-platform-XXXXXX";

static int enter_work_directory(__attribute__((unused)) void **state) {
    return !mkdtemp(work_directory) || chdir(work_directory);
}

/* Fails if a test has left a file behind. */
static int remove_work_directory(__attribute__((unused)) void **state) {
    return rmdir(work_directory);
}

static void write_string(const char *path, const char *string) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    lw_buffer_append_string(&content, string);
    assert_ok(lw_file_write(path, &content, NULL));
}

TEST(uncommitted_atomic_file_leaves_the_target_unchanged) {
    write_string("target", "old");
    lw_atomic_file file = {.descriptor = -1};
    assert_true(lw_atomic_file_open(&file, "target"));
    assert_true(lw_atomic_file_write(&file, "new content", strlen("new content")));
    assert_true(lw_is_regular_file(file.temporary_path));
    LW_OWNED char *temporary_path = lw_copy_string(file.temporary_path);
    lw_atomic_file_close(&file);
    assert_false(lw_is_regular_file(temporary_path));
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    assert_ok(lw_file_read("target", &content, NULL));
    assert_string_equal(content.bytes, "old");
    assert_int_equal(remove("target"), 0);
}

TEST(directory_walk_uses_natural_order_and_skips_subtrees) {
    assert_ok(lw_create_directories("root/runs", NULL));
    assert_ok(lw_create_directories("root/skipped", NULL));
    write_string("root/runs/run10", "ten");
    write_string("root/runs/run2", "2");
    write_string("root/skipped/file", "");
    LW_AUTO(lw_buffer_free) lw_buffer actual = {0};
    LW_AUTO(lw_directory_walk_close)
    lw_directory_walk *walk =
        lw_directory_walk_open((const char *[]){"root", NULL}, LW_WALK_BY_NAME);
    assert_non_null(walk);
    for (lw_walk_entry entry; lw_directory_walk_read_entry(walk, &entry);) {
        lw_buffer_append_format(&actual, "%s:%zu:%s:%zu ", entry.name, entry.depth,
                                entry.top_level_name, (size_t)entry.info.size_bytes);
        if (strcmp(entry.name, "skipped") == 0)
            lw_directory_walk_skip_subtree(walk);
    }
    assert_string_equal(actual.bytes, "root:0:root:0 runs:1:runs:0 run2:2:runs:1 run10:2:runs:3 "
                                      "skipped:1:skipped:0 ");
    const char *const paths[] = {"root/runs/run10",   "root/runs/run2", "root/runs",
                                 "root/skipped/file", "root/skipped",   "root"};
    for (size_t i = 0; i < LW_COUNT(paths); i++)
        assert_int_equal(remove(paths[i]), 0);
}

TEST(calendar_fields_round_trip_through_unix_time) {
    struct tm fields = {0};
    long utc_offset_seconds;
    const char *remainder =
        lw_parse_calendar_fields("29 Feb 2024 +0130!", "%d %b %Y %z", &fields, &utc_offset_seconds);
    assert_string_equal(remainder, "!");
    assert_int_equal(utc_offset_seconds, 5400);
    assert_int_equal(lw_convert_utc_to_unix(&fields), 1709164800);
    assert_true(lw_convert_unix_to_utc(1709164800 + 86400, &fields));
    assert_true(fields.tm_mon == 2 && fields.tm_mday == 1);
    assert_null(lw_parse_calendar_fields("x", "%Y", &fields, NULL));
}

typedef struct {
    lw_mutex mutex;
    lw_condition count_changed;
    size_t arrival_count;
} thread_barrier;

static void wait_at_barrier(void *argument) {
    thread_barrier *barrier = argument;
    lw_mutex_lock(&barrier->mutex);
    barrier->arrival_count++;
    lw_condition_broadcast(&barrier->count_changed);
    while (barrier->arrival_count < THREAD_COUNT)
        lw_condition_wait(&barrier->count_changed, &barrier->mutex);
    lw_mutex_unlock(&barrier->mutex);
}

TEST(threads_synchronize_on_a_condition_variable) {
    thread_barrier barrier = {0};
    lw_thread threads[THREAD_COUNT];
    lw_mutex_init(&barrier.mutex);
    lw_condition_init(&barrier.count_changed);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_true(lw_thread_start(&threads[i], wait_at_barrier, &barrier));
    for (size_t i = 0; i < THREAD_COUNT; i++)
        lw_thread_join(&threads[i]);
    assert_int_equal(barrier.arrival_count, THREAD_COUNT);
    lw_condition_destroy(&barrier.count_changed);
    lw_mutex_destroy(&barrier.mutex);
}

TEST(sleep_advances_the_monotonic_clock) {
    double start_seconds = lw_get_monotonic_seconds();
    lw_sleep_seconds(0.02);
    assert_true(lw_get_monotonic_seconds() - start_seconds >= 0.019);
    assert_near(lw_get_unix_seconds(), time(NULL), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uncommitted_atomic_file_leaves_the_target_unchanged),
        cmocka_unit_test(directory_walk_uses_natural_order_and_skips_subtrees),
        cmocka_unit_test(calendar_fields_round_trip_through_unix_time),
        cmocka_unit_test(threads_synchronize_on_a_condition_variable),
        cmocka_unit_test(sleep_advances_the_monotonic_clock),
    };
    return cmocka_run_group_tests(tests, enter_work_directory, remove_work_directory);
}
