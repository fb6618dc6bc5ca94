#include "io/format/detect.h"

#include "base/size.h"

enum { HEADS_AT_ONCE = 64 };

typedef struct head_group {
    const exd_file *files[HEADS_AT_ONCE];
    size_t count;
} head_group;

/* Leaves the group empty. An empty file is not read, as a web server would refuse its range. */
static exd_error *visit_group(head_group *group, exd_cancel cancel, exd_head_visitor visitor) {
    uint8_t bytes[HEADS_AT_ONCE][EXD_HEAD_SIZE];
    exd_byte_range ranges[HEADS_AT_ONCE];
    size_t range_count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const size_t size = exd_size_min(group->files[i]->status.size, EXD_HEAD_SIZE);
        if (size == 0) continue;
        ranges[range_count++] =
            (exd_byte_range){.file = group->files[i], .bytes = bytes[i], .size = size};
    }
    exd_error *error = exd_cancel_poll(cancel);
    if (!error) error = exd_read_ranges(ranges, range_count);
    for (size_t i = 0, read = 0; !error && i < group->count; i++) {
        const size_t size = group->files[i]->status.size > 0 ? ranges[read++].size : 0;
        error = visitor.visit(visitor.context, group->files[i], (exd_span){bytes[i], size});
    }
    group->count = 0;
    return error;
}

exd_error *exd_visit_heads(const exd_file *files, size_t count, exd_cancel cancel,
                           exd_head_visitor visitor) {
    head_group group = {0};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        if (visitor.wants && !visitor.wants(visitor.context, &files[i])) continue;
        group.files[group.count++] = &files[i];
        if (group.count == HEADS_AT_ONCE) error = visit_group(&group, cancel, visitor);
    }
    return error ? error : visit_group(&group, cancel, visitor);
}

static exd_error *note_format(void *out, const exd_file *file, exd_span head) {
    (void)file;
    *(exd_file_format *)out = exd_file_format_of(head);
    return NULL;
}

exd_error *exd_detect_format(const exd_file *file, exd_file_format *out) {
    return exd_visit_heads(file, 1, (exd_cancel){0},
                           (exd_head_visitor){.visit = note_format, .context = out});
}

static exd_error *note_records(void *out, const exd_file *file, exd_span head) {
    (void)file;
    *(bool *)out = head.size > 0 && exd_is_record_file(head);
    return NULL;
}

exd_error *exd_detect_records(const exd_file *file, bool *out) {
    *out = false;
    if (file->status.kind != EXD_REGULAR_FILE) return NULL;
    return exd_visit_heads(file, 1, (exd_cancel){0},
                           (exd_head_visitor){.visit = note_records, .context = out});
}
