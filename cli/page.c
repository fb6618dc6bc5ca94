#include "cli/page.h"

#include "io/format/detect.h"
#include "io/fs/path.h"
#include "ui/saved.h"

static exd_error *observe_records(void *first_records, const exd_records *records) {
    return exd_first_records_add(first_records, records);
}

static bool holds_records(const char *path) {
    exd_file file;
    bool is_records = false;
    exd_error *error = exd_file_at(NULL, path, &file);
    exd_error_free(error ? error : exd_detect_records(&file, &is_records));
    return is_records;
}

exd_error *exd_page_open(exd_page *page, const exd_arguments *arguments, const exd_inputs *inputs) {
    const char *path = exd_flag_value(arguments, "html");
    if (!path) return NULL;
    if (strcmp(path, "-") == 0) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "--html needs a file, since the report goes to standard output");
    }
    /* In `--html train-*`, the shell makes the first shard the flag's value. */
    if (holds_records(path)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "--html would overwrite %s, which looks like a record file; name the "
                             "page first, as in --html report.html",
                             exd_path_text(path).text);
    }
    page->path = path;
    page->source.names =
        (exd_names){.items = arguments->operands, .count = arguments->operand_count};
    page->source.split = exd_flag_value(arguments, "split");
    exd_first_records_init(&page->first_records, NULL);
    return exd_sink_open(&page->sink, path, inputs);
}

void exd_page_watch(exd_page *page, const exd_file_set *set, exd_scan_options *scan,
                    exd_inspection *inspection) {
    if (!page->path) return;
    page->files = exd_file_list_of(set);
    page->source.warnings = set->warnings;
    inspection->options.has_stats = true;
    scan->observe_records = observe_records;
    scan->observer = &page->first_records;
}

static exd_error *save(exd_sink *sink, const exd_page_report *report) {
    exd_rope json, html;
    exd_rope_init(&json, NULL, SIZE_MAX);
    exd_rope_init(&html, NULL, SIZE_MAX);
    exd_error *error = exd_page_report_write(report, &json);
    if (!error) error = exd_write_saved_page(&json, &html);
    if (!error) error = exd_sink_write(sink, html.pieces, html.piece_count);
    exd_rope_clear(&html);
    exd_rope_clear(&json);
    return error;
}

exd_error *exd_page_close(exd_page *page, exd_page_report report, exd_error *error) {
    if (!page->path) return error;
    report.source = &page->source;
    report.first_records = &page->first_records;
    const exd_checks checks = exd_page_report_checks(&report);
    if (!error) error = exd_first_records_add_problems(&page->first_records, page->files, &checks);
    if (!error) error = save(&page->sink, &report);
    exd_first_records_clear(&page->first_records);
    return exd_sink_close(&page->sink, error);
}
