#include "ui/problems.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "inspect/cell.h"
#include "inspect/propose.h"
#include "io/fs/path.h"
#include "job/coverage.h"
#include "ui/query.h"
#include "validate/report.h"

/* ---- The list ---- */

EXD_PRINTF(3, 4)
static void add(exd_problems *problems, exd_problem problem, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    problem.message = (const char *)exd_arena_copy(&problems->arena, exd_span_of(message)).data;
    if (!problem.message || !exd_array_push(&problems->list, problem)) problems->is_refused = true;
}

static exd_problem problem_at(exd_problem_group group, const exd_error *fault) {
    const exd_location *location = &fault->location;
    return (exd_problem){.group = group,
                         .code = exd_code_name(fault->code),
                         .key = location->key,
                         .has_first = location->record >= 0,
                         .first = {.file = location->file,
                                   .record = location->record,
                                   .example = location->example,
                                   .step = -1}};
}

static exd_problem problem_of_key(exd_problem_group group, const char *code,
                                  const exd_key_profile *key) {
    return (exd_problem){.group = group,
                         .code = code,
                         .key = key->key,
                         .has_section = true,
                         .section = key->section};
}

static void add_files(exd_problems *problems, exd_problem_group group,
                      const exd_inspection *inspection) {
    if (inspection->record_count == 0) {
        add(problems, (exd_problem){.group = group, .code = "no_records"}, "there are no records%s",
            exd_losses_total(&inspection->damaged) > 0 ? " that can be read" : "");
    }
    for (size_t i = 0; i < exd_array_count(&inspection->other_files); i++) {
        const exd_other_file *file = &inspection->other_files.items[i];
        const exd_problem problem = {
            .group = group, .code = "other_message", .count = file->record_count};
        add(problems, problem, "%s holds %s, not Examples%s",
            file->name ? exd_path_text(file->name).text : "the file",
            exd_words_for(file->kind)->many, file->guess);
    }
}

static void add_damage(exd_problems *problems, const exd_findings *damage) {
    for (size_t i = 0; i < exd_array_count(&damage->list); i++) {
        const exd_error *fault = damage->list.items[i].first;
        exd_problem problem = problem_at(EXD_PROBLEMS_OF_DAMAGE, fault);
        problem.search = "damage";
        add(problems, problem, "%s", fault->message);
    }
}

static void add_broken_images(exd_problems *problems, const exd_findings *broken) {
    for (size_t i = 0; i < exd_array_count(&broken->list); i++) {
        const exd_error *fault = broken->list.items[i].first;
        add(problems, problem_at(EXD_PROBLEMS_OF_IMAGES, fault), "%s", fault->message);
    }
}

/* The anomalies of whole files are left out, since the inspections say more of them. */
static void add_anomalies(exd_problems *problems, const exd_anomalies *anomalies) {
    for (size_t i = 0; i < exd_array_count(&anomalies->list); i++) {
        const exd_anomaly *anomaly = &anomalies->list.items[i];
        if (anomaly->code == EXD_ANOMALY_DAMAGE || anomaly->code == EXD_ANOMALY_NO_RECORDS ||
            (anomaly->code == EXD_ANOMALY_TYPE_MISMATCH && !anomaly->key.data))
            continue;
        const char *code = exd_anomaly_code_name(anomaly->code);
        const char *search = anomaly->is_of_image_size ? EXD_IMAGE_SIZE_SEARCH : code;
        const exd_problem problem = {.group = EXD_PROBLEMS_UNDER_SCHEMA,
                                     .code = code,
                                     .key = anomaly->key,
                                     .has_section = anomaly->key.data != NULL,
                                     .section = anomaly->section,
                                     .count = anomaly->count,
                                     .has_first = anomaly->count > 0,
                                     .first = anomaly->first,
                                     .search = anomaly->count > 0 ? search : NULL};
        add(problems, problem, "%s", anomaly->message);
    }
}

static void add_violations(exd_problems *problems, const exd_inspection *inspection) {
    for (size_t i = 0; i < exd_array_count(&inspection->violations.list); i++) {
        const exd_finding *finding = &inspection->violations.list.items[i];
        exd_problem problem = problem_at(EXD_PROBLEMS_UNDER_SPEC, finding->first);
        problem.count = finding->count;
        problem.search = problem.code;
        add(problems, problem, "%s", finding->first->message);
    }
    if (!inspection->has_file_unlike_plan) return;
    add(problems, (exd_problem){.group = EXD_PROBLEMS_UNDER_SPEC, .code = "other_message"},
        "the spec reads %s, and not all the records are such",
        exd_words_for(exd_kind_read_by(inspection->plan))->many);
}

static void add_baseline(exd_problems *problems, const exd_inspection *baseline) {
    add_files(problems, EXD_PROBLEMS_OF_BASELINE, baseline);
    if (exd_losses_total(&baseline->damaged) == 0) return;
    exd_error *first = exd_error_in_file(exd_error_copy(baseline->damage.list.items[0].first));
    add(problems, (exd_problem){.group = EXD_PROBLEMS_OF_BASELINE, .code = "damage"},
        "it has %s, starting with %s", exd_losses_text(&baseline->damaged, "damaged record").text,
        first->message);
    exd_error_free(first);
}

/* The records to look at are those with the rarest type. */
static void add_mixed_types(exd_problems *problems, const exd_key_profile *key) {
    const uint64_t *of_type = key->counters.of_type;
    exd_stored_type rarest = EXD_NO_KIND;
    exd_cell counts = {""};
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (of_type[type] == 0) continue;
        if (rarest == EXD_NO_KIND || of_type[type] < of_type[rarest]) rarest = type;
        exd_cell_start_item(&counts, ", ");
        exd_cell_put(&counts, "%" PRIu64 " %s", of_type[type], exd_stored_name(type));
    }
    exd_problem problem = problem_of_key(EXD_PROBLEMS_OF_TYPES, "mixed_types", key);
    problem.search = exd_stored_name(rarest);
    add(problems, problem, "it has more than one type (%s), so no spec can read all its values",
        counts.text);
}

static void add_changed_type(exd_problems *problems, const exd_key_profile *key,
                             const exd_key_profile *earlier) {
    if (!earlier || key->counters.lengths.count == 0 || earlier->counters.lengths.count == 0)
        return;
    exd_cell ours = {""}, theirs = {""};
    exd_cell_put_dtypes(&ours, &key->counters);
    exd_cell_put_dtypes(&theirs, &earlier->counters);
    if (strcmp(ours.text, theirs.text) == 0) return;
    add(problems, problem_of_key(EXD_PROBLEMS_OF_TYPES, "changed_type", key),
        "it is %s here, and %s in the baseline", ours.text, theirs.text);
}

static void add_types(exd_problems *problems, const exd_checks *checks) {
    const exd_profile *profile = &checks->inspection->profile;
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        if (exd_counters_has_conflict(&key->counters)) add_mixed_types(problems, key);
        if (!checks->baseline) continue;
        add_changed_type(problems, key,
                         exd_profile_find(&checks->baseline->profile, key->section, key->key));
    }
}

static void add_warnings(exd_problems *problems, const exd_inspection *inspection) {
    for (size_t i = 0; i < inspection->warnings.count; i++) {
        const exd_warning *warning = &inspection->warnings.items[i];
        const exd_problem problem = {.group = EXD_PROBLEMS_WARNED_OF,
                                     .code = exd_warning_code_name(warning->code),
                                     .key = warning->key};
        add(problems, problem, "%s", warning->message);
    }
    for (size_t i = 0; i < inspection->profile.key_count; i++) {
        const exd_key_profile *key = inspection->profile.keys[i];
        const char *omission = exd_propose_omission(key);
        if (!omission || exd_counters_has_conflict(&key->counters)) continue;
        add(problems, problem_of_key(EXD_PROBLEMS_WARNED_OF, "left_out", key),
            "an inferred spec leaves it out: %s", omission);
    }
}

static void add_unchecked(exd_problems *problems, const exd_unchecked_list *unchecked) {
    for (size_t i = 0; i < exd_array_count(unchecked); i++) {
        const exd_unchecked *item = &unchecked->items[i];
        const exd_problem problem = {.group = EXD_PROBLEMS_UNCHECKED,
                                     .code = item->constraint,
                                     .key = item->key,
                                     .has_section = item->key.data != NULL,
                                     .section = item->section};
        add(problems, problem, "%s", item->reason);
    }
}

exd_error *exd_problems_init(exd_problems *problems, const exd_checks *checks) {
    const exd_inspection *inspection = checks->inspection;
    exd_account *account = inspection->account;
    *problems = (exd_problems){.list.buffer.account = account, .arena.account = account};
    add_files(problems, EXD_PROBLEMS_OF_FILES, inspection);
    add_damage(problems, &inspection->damage);
    add_broken_images(problems, &inspection->profile.broken_images);
    if (checks->validation) add_anomalies(problems, &checks->validation->anomalies);
    if (inspection->plan) add_violations(problems, inspection);
    if (checks->baseline) add_baseline(problems, checks->baseline);
    add_types(problems, checks);
    add_warnings(problems, inspection);
    if (checks->validation) add_unchecked(problems, &checks->validation->unchecked);
    return problems->is_refused ? exd_account_error(account) : NULL;
}

void exd_problems_clear(exd_problems *problems) {
    exd_array_clear(&problems->list);
    exd_arena_clear(&problems->arena);
}

/* ---- JSON ---- */

/* An error withholds the all-clear, as it makes the command line exit with 1. Where there is a
 * schema or a spec, that alone says which types are wrong. */
static bool is_error(const exd_checks *checks, exd_problem_group group) {
    if (group == EXD_PROBLEMS_OF_FILES) {
        return checks->validation || checks->inspection->record_count == 0 ||
               exd_inspection_has_bad_data(checks->inspection);
    }
    if (group == EXD_PROBLEMS_OF_TYPES) return !checks->validation && !checks->inspection->plan;
    return group < EXD_PROBLEMS_OF_TYPES;
}

static void put_problem(exd_json_writer *json, const exd_problem *problem) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "code", problem->code);
    exd_json_member_text(json, "message", problem->message);
    if (problem->key.data) exd_json_member_string(json, "key", problem->key);
    if (problem->has_section)
        exd_json_member_text(json, "section", exd_section_name(problem->section));
    if (problem->count > 0) exd_json_member_count(json, "count", problem->count);
    if (problem->search) exd_json_member_text(json, "search", problem->search);
    if (problem->has_first) {
        exd_json_member(json, "first");
        exd_json_put_value_location(json, problem->first);
    }
    exd_json_end_object(json);
}

static void put_group(exd_json_writer *json, const exd_checks *checks, const exd_problem *problems,
                      size_t count) {
    static const char *const names[] = {
        [EXD_PROBLEMS_OF_FILES] = "files",      [EXD_PROBLEMS_OF_DAMAGE] = "damage",
        [EXD_PROBLEMS_OF_IMAGES] = "images",    [EXD_PROBLEMS_UNDER_SCHEMA] = "schema",
        [EXD_PROBLEMS_UNDER_SPEC] = "spec",     [EXD_PROBLEMS_OF_BASELINE] = "baseline",
        [EXD_PROBLEMS_OF_TYPES] = "types",      [EXD_PROBLEMS_WARNED_OF] = "warnings",
        [EXD_PROBLEMS_UNCHECKED] = "unchecked",
    };
    const exd_problem_group group = problems->group;
    const bool is_damage = group == EXD_PROBLEMS_OF_DAMAGE; /* Only its start is listed. */
    exd_json_begin_object(json);
    exd_json_member_text(json, "name", names[group]);
    exd_json_member_text(json, "severity", is_error(checks, group) ? "error" : "warning");
    exd_json_member_count(json, "count",
                          is_damage ? exd_losses_total(&checks->inspection->damaged) : count);
    exd_json_member(json, "problems");
    exd_json_begin_array(json);
    for (size_t i = 0; i < count; i++) put_problem(json, &problems[i]);
    exd_json_end_array(json);
    exd_json_end_object(json);
}

void exd_json_put_problems(exd_json_writer *json, const exd_checks *checks) {
    exd_problems problems;
    exd_rope_fail(json->rope, exd_problems_init(&problems, checks));
    const exd_problem *items = problems.list.items;
    const size_t count = exd_array_count(&problems.list);
    exd_json_begin_array(json);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].group == items[start].group) end++;
        put_group(json, checks, items + start, end - start);
    }
    exd_json_end_array(json);
    exd_problems_clear(&problems);
}
