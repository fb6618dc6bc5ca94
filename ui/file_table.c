#include "ui/file_table.h"

#include "container/record_stream.h"

#define BYTES_PER_MARK EXD_MIB

static bool mark_batch(exd_marks *marks, const exd_stream_batch *batch) {
    const exd_records *records = &batch->records;
    if (records->count == 0 || batch->file_bytes - marks->marked_bytes < BYTES_PER_MARK)
        return true;
    marks->marked_bytes = batch->file_bytes;
    const exd_origin last = records->origins[records->count - 1];
    const exd_mark start = {
        .file = marks->file, .record = last.record, .offset = (uint64_t)last.offset};
    const exd_mark end = {
        .file = marks->file, .record = last.record + 1, .offset = batch->file_bytes};
    const bool is_last_good =
        records->damage_count == 0 ||
        exd_next_damaged(records, records->damage_count - 1) < records->count - 1;
    if (exd_format_can_resume(batch->format) && is_last_good &&
        !exd_array_push(&marks->starts, start))
        return false;
    return exd_array_push(&marks->ends, end);
}

exd_error *exd_marks_add(exd_marks *marks, const exd_stream_batch *batch) {
    if (!mark_batch(marks, batch)) return exd_account_error(marks->ends.buffer.account);
    if (!batch->ends_file) return NULL;
    marks->file++;
    marks->marked_bytes = 0;
    return NULL;
}

void exd_marks_clear(exd_marks *marks) {
    exd_array_clear(&marks->starts);
    exd_array_clear(&marks->ends);
}

static void put_mark(exd_json_writer *json, exd_mark mark) {
    exd_json_begin_array(json);
    exd_json_put_integer(json, mark.record);
    exd_json_put_integer(json, (int64_t)mark.offset);
    exd_json_end_array(json);
}

/* Writes a member with the marks of one file, which start at `*next`. */
static void put_marks(exd_json_writer *json, const char *member, bool has_zero,
                      const exd_mark_array *marks, size_t file, size_t *next) {
    exd_json_member(json, member);
    exd_json_begin_array(json);
    if (has_zero) put_mark(json, (exd_mark){0});
    for (; *next < exd_array_count(marks) && marks->items[*next].file == file; ++*next)
        put_mark(json, marks->items[*next]);
    exd_json_end_array(json);
}

void exd_json_put_file_table(exd_json_writer *json, const exd_inspection *inspection,
                             const exd_marks *marks) {
    size_t next_start = 0, next_end = 0;
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(&inspection->files); i++) {
        const exd_inspected_file *file = &inspection->files.items[i];
        exd_json_begin_object(json);
        exd_json_member_text(json, "name", file->name);
        exd_json_member_integer(json, "first", file->first_record);
        exd_json_member_count(json, "records", file->record_count);
        exd_json_member_integer(json, "kind", file->kind);
        if (marks) {
            put_marks(json, "marks", true, &marks->starts, i, &next_start);
            put_marks(json, "ends", false, &marks->ends, i, &next_end);
        }
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

void exd_json_member_warnings(exd_json_writer *json, const exd_note *warnings) {
    exd_json_member(json, "warnings");
    exd_json_begin_array(json);
    for (const exd_note *note = warnings; note; note = note->next)
        exd_json_put_text(json, note->text);
    exd_json_end_array(json);
}
