/* The interpreter, linked with a sanitizer, so that it can load an extension that has one. */
#include <Python.h>

#define FOR_THE_SANITIZER __attribute__((visibility("default")))
FOR_THE_SANITIZER const char *__asan_default_options(void);
FOR_THE_SANITIZER const char *__tsan_default_options(void);
FOR_THE_SANITIZER const char *__tsan_default_suppressions(void);

/* Python leaves much to the end of the process. */
const char *__asan_default_options(void) {
    return "detect_leaks=0";
}

/* Tests fork while threads run, and start more in the child. */
const char *__tsan_default_options(void) {
    return "die_after_fork=0:report_thread_leaks=0:atexit_sleep_ms=0";
}

/* glibc frees an ended thread's storage on whichever thread next trims its cache of stacks, under a
 * lock that the sanitizer does not see. */
const char *__tsan_default_suppressions(void) {
    return "race:_dl_deallocate_tls\n";
}

int main(int argc, char **argv) {
    return Py_BytesMain(argc, argv);
}
