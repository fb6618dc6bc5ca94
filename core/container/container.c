#include "container/container.h"

/* Those with a signature come first, since TFRecord has none. */
static const exd_container *const containers[] = {&exd_riegeli_container, &exd_tfrecord_container};

static const exd_container *detect(exd_span head) {
    for (size_t i = 0; i < EXD_COUNT_OF(containers); i++)
        if (containers[i]->detect(head)) return containers[i];
    return NULL;
}

bool exd_is_record_file(exd_span head) {
    return detect(head) != NULL;
}

exd_file_format exd_file_format_of(exd_span head) {
    const exd_container *container = detect(head);
    return (container ? container : &exd_tfrecord_container)->describe(head);
}
