#include "support/testing.h"

exd_plan *test_plan(const char *spec) {
    exd_plan *plan;
    assert_no_error(exd_plan_compile(test_json(spec), &plan));
    return plan;
}
