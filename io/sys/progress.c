#include "io/sys/progress.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/size.h"
#include "base/text.h"

enum { REDRAW_MS = 100 };

static const char erase_line[] = "\r\033[K";
static const char full_bar[] = "####################";

exd_progress exd_progress_on(exd_progress_display display, const char *activity,
                             uint64_t total_bytes) {
    return (exd_progress){.display = display,
                          .activity = activity,
                          .total_bytes = total_bytes,
                          .next_draw_ns = exd_now() + display.delay_ns};
}

void exd_progress_update(exd_progress *progress, uint64_t bytes, uint64_t records) {
    if (!progress->display.write || exd_now() < progress->next_draw_ns) return;
    progress->next_draw_ns = exd_now() + REDRAW_MS * EXD_NS_PER_MS;
    progress->is_on_screen = true;

    exd_short_text bar = {""};
    if (progress->total_bytes > 0) {
        const int width = sizeof full_bar - 1;
        int percent = (int)exd_size_min(bytes * 100 / progress->total_bytes, 100);
        snprintf(bar.text, sizeof bar.text, " [%-*.*s] %3d%%", width, width * percent / 100,
                 full_bar, percent);
    }
    char line[4 * sizeof bar.text];
    snprintf(line, sizeof line, "%s%s%s  %s, %s", erase_line, progress->activity, bar.text,
             exd_bytes_text(bytes).text, exd_count_text(records, "record").text);
    progress->display.write(progress->display.context, line);
}

void exd_progress_erase(exd_progress *progress) {
    if (progress->is_on_screen) progress->display.write(progress->display.context, erase_line);
    progress->is_on_screen = false;
}

/* ---- Work on several threads ---- */

static exd_error *draw_and_poll(void *context) {
    exd_shared_progress *shared = context;
    if (pthread_equal(pthread_self(), shared->owner))
        exd_progress_update(&shared->bar, shared->bytes, shared->records);
    return exd_cancel_poll(shared->cancel);
}

exd_cancel exd_shared_progress_init(exd_shared_progress *shared, exd_progress bar,
                                    exd_cancel cancel) {
    *shared = (exd_shared_progress){.bar = bar, .owner = pthread_self(), .cancel = cancel};
    return (exd_cancel){.poll = draw_and_poll, .context = shared};
}

void exd_progress_part_update(exd_progress_part *part, uint64_t bytes, uint64_t records) {
    /* The threads would contend for the totals, so these change only with a file's next read. */
    if (part && bytes > part->bytes) exd_progress_part_finish(part, bytes, records);
}

void exd_progress_part_finish(exd_progress_part *part, uint64_t bytes, uint64_t records) {
    bytes = exd_size_max(bytes, part->bytes); /* A pipe's size is 0. */
    part->whole->bytes += bytes - part->bytes;
    part->whole->records += records - part->records;
    part->bytes = bytes;
    part->records = records;
}
