#include "cli/scan.h"

#include <stdio.h>

#include "cli/paths.h"
#include "cli/progress.h"
#include "inspect/propose.h"

exd_error *exd_scan_files(exd_file_list list, exd_inspection *inspection) {
    exd_record_files files;
    exd_error *error = exd_record_files_open(&files, list);
    exd_progress progress = exd_progress_start("scanning", files.total_bytes);
    while (!error && exd_record_files_remain(&files)) {
        exd_file_batch batch;
        error = exd_record_files_next(&files, EXD_DEFAULT_BATCH_LIMITS, NULL, &batch);
        if (!error) {
            error = exd_inspection_add(inspection, batch.path, &batch.input);
            error = exd_error_in_file(error, batch.path);
        }
        exd_progress_update(&progress, files.bytes_read, inspection->profile.record_count);
        exd_file_batch_clear(&batch);
    }
    exd_progress_erase(&progress);
    exd_record_files_close(&files);
    return error ? error : exd_profile_finish(&inspection->profile);
}

exd_error *exd_finding_in_file(const exd_finding *finding) {
    return exd_error_in_file(exd_error_copy(finding->first), finding->file);
}

static exd_error *explain_empty_spec(const exd_inspection *inspection) {
    const exd_profile *profile = &inspection->profile;
    if (profile->record_count == 0 && inspection->damage.count > 0) {
        return exd_finding_in_file(&inspection->damage.items[0]);
    }
    return exd_error_new(EXD_MISSING_FEATURE, "cannot infer a spec from %s with %s",
                         exd_count_of(profile->record_count, "record").text,
                         profile->key_count > 0 ? "every key left out" : "no keys");
}

exd_error *exd_infer_spec(const exd_inspection *inspection, exd_spec *spec) {
    const exd_profile *profile = &inspection->profile;
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        const char *reason = exd_propose_omission(key);
        if (!reason) continue;
        fprintf(stderr, "exampled: left out %s %s: %s\n", exd_key_noun(key),
                exd_quote(key->key).text, reason);
    }
    exd_error *error = exd_propose_spec(profile, spec);
    return error || spec->feature_count > 0 ? error : explain_empty_spec(inspection);
}
