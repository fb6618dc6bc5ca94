#include "cli/sink.h"

#include <stdio.h>
#include <unistd.h>

#include "io/sys/signals.h"

static const exd_outputs *_Atomic guarded;

static void remove_temporaries_and_die(int number) {
    const exd_outputs *outputs = guarded;
    if (outputs) exd_outputs_remove_temporaries(outputs);
    signal(number, SIG_DFL);
    raise(number);
}

/* Makes the ending signals remove the temporary files. An ignored signal, as under nohup, stays
 * ignored. */
static void guard(const exd_outputs *outputs) {
    guarded = outputs;
    signal(SIGPIPE, SIG_DFL); /* The process ends silently when its reader closes the pipe. */
    signal(SIGXFSZ, SIG_IGN); /* A file size limit is an error like a full disk. */
    for (const int *number = exd_ending_signals; *number; number++) {
        struct sigaction former;
        if (sigaction(*number, NULL, &former) == 0 && former.sa_handler != SIG_IGN)
            exd_signal_take_here(*number, remove_temporaries_and_die);
    }
}

exd_error *exd_sink_open(exd_sink *sink, const char *path, const exd_inputs *inputs) {
    *sink = (exd_sink){0};
    guard(&sink->outputs);
    return exd_outputs_open(&sink->outputs, &path, 1, inputs);
}

exd_error *exd_sink_write(exd_sink *sink, const exd_span *pieces, size_t count) {
    return exd_outputs_write(&sink->outputs, 0, pieces, count);
}

exd_error *exd_sink_close(exd_sink *sink, exd_error *error) {
    if (!error) error = exd_outputs_sync(&sink->outputs);
    if (!error) error = exd_outputs_publish(&sink->outputs, (exd_publishing){0});
    exd_outputs_clear(&sink->outputs);
    guarded = NULL;
    return error;
}

exd_error *exd_record_sink_open(exd_record_writer *writer, const char *name,
                                const exd_inputs *inputs) {
    *writer = (exd_record_writer){0};
    guard(&writer->outputs);
    exd_error *error = exd_record_writer_open(writer, name, inputs);
    if (error || !isatty(writer->outputs.files[0].descriptor)) return error;
    return exd_error_new(EXD_INVALID_REQUEST, "records are binary, and the output is a terminal; "
                                              "redirect it, or give --output a file");
}

exd_error *exd_record_sink_close(exd_record_writer *writer, exd_error *error) {
    if (!error) error = exd_record_writer_finish(writer);
    exd_record_writer_clear(writer);
    guarded = NULL;
    return error;
}

bool exd_sink_is_terminal(const exd_sink *sink) {
    return isatty(sink->outputs.files[0].descriptor);
}

bool exd_outputs_are_interactive(const exd_outputs *outputs) {
    const int descriptor = outputs->files[0].descriptor;
    struct stat status;
    return isatty(descriptor) || (fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode));
}

void exd_print_rope(const exd_rope *rope) {
    for (size_t i = 0; i < rope->piece_count; i++)
        fwrite(rope->pieces[i].data, 1, rope->pieces[i].size, stdout);
}

exd_error *exd_flush_standard_output(void) {
    return fflush(stdout) != 0 || ferror(stdout) ? exd_write_error(NULL) : NULL;
}
