/* The linker sends this program's calls of access() to the function below, which plays a second
 * writer that moves a file aside at the worst moment. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/write/output_file.h"
#include "support/datasets.h"

static const char *to_move;

int __real_access(const char *path, int mode);
int __wrap_access(const char *path, int mode);

int __wrap_access(const char *path, int mode) {
    if (to_move) assert_int_equal(rename(to_move, "aside"), 0);
    to_move = NULL;
    return __real_access(path, mode);
}

static void plan_while_moving(const char *path, const char *moved) {
    FILE *former = fopen(moved, "w");
    assert_non_null(former);
    assert_int_equal(fclose(former), 0);
    assert_int_equal(chmod(moved, 0640), 0);

    exd_arena arena = {0};
    exd_output_file file;
    to_move = moved;
    assert_no_error(exd_output_file_plan(&file, path, NULL, &(exd_inputs){0}, &arena));
    assert_null(to_move);
    assert_string_equal(strrchr(file.target, '/') + 1, moved);
    assert_int_equal(file.mode, 0640);
    exd_arena_clear(&arena);
    assert_int_equal(unlink("aside"), 0);
}

static void a_file_may_be_moved_aside_while_its_writer_starts(void **state) {
    plan_while_moving("shard", "shard");
}

static void so_may_the_target_of_a_link(void **state) {
    assert_int_equal(symlink("target", "link"), 0);
    plan_while_moving("link", "target");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_may_be_moved_aside_while_its_writer_starts),
        cmocka_unit_test(so_may_the_target_of_a_link),
    };
    return cmocka_run_group_tests(tests, test_enter_folder, test_leave_folder);
}
