/* What reading a file gives, whatever its container. */
#ifndef EXD_DATA_FRAME_H
#define EXD_DATA_FRAME_H

#include "data/records.h"

/* A record, or damaged bytes that take the index of one. */
typedef struct exd_frame {
    exd_span record; /* Empty if damaged. */
    exd_origin origin;
    exd_error *damage; /* The caller's to free. */
} exd_frame;

/* Takes the frame's damage, even if it fails. */
EXD_MUST_CHECK static inline exd_error *exd_record_list_add_frame(exd_record_list *list,
                                                                  const exd_frame *frame) {
    return frame->damage ? exd_record_list_add_damage(list, frame->damage, &frame->origin)
                         : exd_record_list_add(list, frame->record, &frame->origin);
}

/* Gives records that have origins as frames again, one after another. Set only `records`. */
typedef struct exd_frame_iterator {
    exd_records records;
    size_t position, damage_passed;
} exd_frame_iterator;

/* `position` is below the count. The frame has a copy of the record's damage. */
static inline exd_frame exd_next_frame(exd_frame_iterator *frames) {
    const exd_records *records = &frames->records;
    const size_t position = frames->position++;
    exd_frame frame = {.record = records->spans[position], .origin = records->origins[position]};
    if (EXD_UNLIKELY(records->damage_count > 0) &&
        position == exd_next_damaged(records, frames->damage_passed))
        frame.damage = exd_error_copy(records->damage[frames->damage_passed++]);
    return frame;
}

#endif
