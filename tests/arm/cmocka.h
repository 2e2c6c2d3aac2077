/* The subset of cmocka that test_kernels.c uses; Debian has no cmocka for the cross compiler. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(function)                                                                 \
    { #function, function }
#define fail_msg(...) (printf(__VA_ARGS__), exit(1))
#define assert_true(condition)                                                                     \
    ((condition) ? (void)0 : fail_msg("line %d: assertion failed: %s\n", __LINE__, #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_int_equal(a, b) assert_true((a) == (b))
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define cmocka_run_group_tests(tests, ...) run_tests(tests, sizeof(tests) / sizeof *(tests))

static int run_tests(const struct CMUnitTest *tests, size_t test_count) {
    for (size_t i = 0; i < test_count; i++) {
        tests[i].run(NULL);
        printf("passed: %s\n", tests[i].name);
    }
    return 0;
}
