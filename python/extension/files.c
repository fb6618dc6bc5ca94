#include "python/extension/files.h"

#include <stdlib.h>

#include "inspect/report.h"
#include "io/read/slices.h"
#include "io/spec/load.h"
#include "io/spec/scan.h"
#include "python/extension/decoder.h"
#include "python/extension/fs.h"
#include "python/extension/messages.h"
#include "python/extension/records.h"
#include "python/extension/threads.h"
#include "validate/report.h"

/* ---- Specs ---- */

int exd_py_to_decoding(PyObject *object, void *decoding) {
    PyObject *decode;
    int has_images;
    if (!PyArg_ParseTuple(object, "Op", &decode, &has_images)) return 0;
    const int decodes = PyObject_IsTrue(decode);
    const exd_decoding_level asked = decodes ? EXD_DECODE_ALL : EXD_DECODE_NOTHING;
    *(exd_decoding_choice *)decoding = (exd_decoding_choice){
        .level = decode == Py_None ? EXD_DECODE_DECLARED : asked, .has_images = has_images};
    return decodes >= 0;
}

PyObject *exd_py_spec_and_notes(const exd_spec *spec) {
    PyObject *json = exd_py_spec_json(spec);
    return json ? Py_BuildValue("NN", json, exd_py_notes(spec->notes)) : NULL;
}

static PyObject *load_spec(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store;
    const char *path, *signature;
    exd_decoding_choice decoding;
    if (!PyArg_ParseTuple(arguments, "OyzO&", &store, &path, &signature, exd_py_to_decoding,
                          &decoding))
        return NULL;
    const exd_import_options options = {
        .signature = signature, .max_json_bytes = EXD_MAX_OWN_SPEC_BYTES, .decoding = decoding};
    exd_py_io io;
    exd_py_io_init(&io, store);
    exd_spec spec = {0};
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_spec_load(&io.context, path, options, &spec);
    PyObject *result = exd_py_end_work(&work, error) ? exd_py_spec_and_notes(&spec) : NULL;
    exd_spec_clear(&spec);
    return result;
}

/* ---- Names ---- */

/* Fills an empty set from a tuple of names, or raises. */
static bool resolve_names(exd_file_set *set, const exd_io_context *io, PyObject *tuple,
                          exd_search_options options) {
    exd_py_names names;
    bool is_resolved = exd_py_names_init(&names, tuple);
    if (is_resolved) {
        exd_py_work work;
        exd_py_begin_work(&work);
        exd_error *error = exd_resolve(set, io, names.items, names.count, options);
        if (!error) error = exd_apply_slices(set);
        is_resolved = exd_py_end_work(&work, error);
    }
    free(names.items);
    return is_resolved;
}

PyObject *exd_py_files(const exd_file_set *set) {
    PyObject *files = PyList_New(0);
    for (size_t i = 0; files && i < set->count; i++) {
        if (!exd_py_append(files, PyUnicode_DecodeFSDefault(set->files[i].path))) Py_CLEAR(files);
    }
    return files;
}

/* What the description of its dataset says of each file, or -1. */
static PyObject *record_counts(const exd_file_set *set) {
    PyObject *counts = PyList_New(0);
    for (size_t i = 0; counts && i < set->count; i++) {
        if (!exd_py_append(counts, PyLong_FromLongLong(set->files[i].expected_records)))
            Py_CLEAR(counts);
    }
    return counts;
}

static exd_error *refuse_slices(const exd_file_set *set) {
    if (!set->ranges) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "this call reads whole files, so its split can have "
                                              "no slice; exampled.open() takes one");
}

/* With None for a store, only local files are found. */
static PyObject *resolve(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *names;
    const char *split;
    int skips;
    if (!PyArg_ParseTuple(arguments, "OO!zp", &store, &PyTuple_Type, &names, &split, &skips))
        return NULL;
    exd_py_io io;
    exd_py_io_init(&io, store);
    const exd_search_options options = {.split = split, .skips_missing_shards = skips};
    exd_file_set set = {0};
    PyObject *result = NULL;
    if (resolve_names(&set, &io.context, names, options) && exd_py_check(refuse_slices(&set)))
        result = Py_BuildValue("NNN", exd_py_files(&set), record_counts(&set),
                               exd_py_notes(set.warnings));
    exd_file_set_clear(&set);
    return result;
}

/* The path of the features.json that describes all the files, or None. */
static PyObject *features_path(const exd_file_set *set) {
    exd_tfds_features features = {0};
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_find_tfds_features(set, &features);
    PyObject *path = exd_py_end_work(&work, error) ? Py_BuildValue("y", features.file.path) : NULL;
    exd_arena_clear(&features.arena);
    return path;
}

static PyObject *find_tfds_features(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *names;
    const char *split;
    if (!PyArg_ParseTuple(arguments, "OO!z", &store, &PyTuple_Type, &names, &split)) return NULL;
    exd_py_io io;
    exd_py_io_init(&io, store);
    const exd_search_options options = {.split = split, .skips_missing_shards = true};
    exd_file_set set = {0};
    PyObject *path = resolve_names(&set, &io.context, names, options) ? features_path(&set) : NULL;
    exd_file_set_clear(&set);
    return path;
}

/* ---- Inspection ---- */

/* A converter for "O&", from a tuple of `stats` and `images`. */
static int to_profile_options(PyObject *object, void *options) {
    int has_stats, checks_images;
    if (!PyArg_ParseTuple(object, "pp", &has_stats, &checks_images)) return 0;
    *(exd_profile_options *)options = (exd_profile_options){
        .has_stats = has_stats, .images = checks_images ? EXD_CHECK_IMAGES : EXD_IGNORE_IMAGES};
    return 1;
}

/* Ends the work, clears the rope, and returns its text as bytes. */
static PyObject *finish_report(exd_py_work *work, exd_error *error, exd_rope *json) {
    PyObject *report = NULL;
    if (exd_py_end_work(work, error))
        report = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)json->size);
    if (report) exd_rope_copy(json, PyBytes_AsString(report));
    exd_rope_clear(json);
    return report;
}

static PyObject *report_on_files(const exd_file_set *set, exd_plan *plan,
                                 exd_profile_options options) {
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_rope json;
    exd_rope_init(&json, NULL, SIZE_MAX);
    exd_inspection inspection;
    exd_inspection_init(&inspection, plan, NULL);
    inspection.options.has_stats = options.has_stats;
    inspection.options.images = options.images;
    exd_error *error = exd_scan_files(exd_file_list_of(set), (exd_scan_options){0}, &inspection);
    if (!error) error = exd_inspection_write_json(&inspection, &json);
    exd_inspection_clear(&inspection);
    return finish_report(&work, error, &json);
}

static PyObject *inspect_files(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *names;
    const char *split;
    exd_plan *plan;
    exd_profile_options options;
    if (!PyArg_ParseTuple(arguments, "OO!zO&O&", &store, &PyTuple_Type, &names, &split,
                          exd_py_to_plan, &plan, to_profile_options, &options))
        return NULL;
    exd_py_io io;
    exd_py_io_init(&io, store);
    exd_file_set set = {0};
    PyObject *report = resolve_names(&set, &io.context, names, (exd_search_options){.split = split})
                           ? report_on_files(&set, plan, options)
                           : NULL;
    PyObject *result = report ? Py_BuildValue("NN", report, exd_py_notes(set.warnings)) : NULL;
    exd_file_set_clear(&set);
    return result;
}

static PyObject *inspect_records(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *given, *report = NULL;
    exd_plan *plan;
    exd_profile_options options;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &given, exd_py_to_plan, &plan, to_profile_options,
                          &options))
        return NULL;
    exd_py_records records;
    if (exd_py_records_init(&records, given, NULL)) {
        exd_py_work work;
        exd_py_begin_work(&work);
        exd_rope json;
        exd_rope_init(&json, NULL, SIZE_MAX);
        exd_error *error = exd_inspect_input(&records.input, plan, options, &json);
        report = finish_report(&work, error, &json);
    }
    exd_py_records_clear(&records);
    return report;
}

/* ---- Validation ---- */

/* The data or the baseline. Start with {0}. */
typedef struct record_source {
    bool is_of_files;
    exd_file_set files;
    exd_py_records records;
} record_source;

typedef struct validate_call {
    exd_py_io io;
    const char *schema_path; /* NULL if `schema` has the schema itself. */
    exd_span schema, environment;
    bool has_baseline;
    double max_drift;
    record_source data, baseline;
} validate_call;

/* `given` is a tuple of names, or a list of records. */
static bool open_source(record_source *source, const exd_io_context *io, PyObject *given,
                        const char *split) {
    source->is_of_files = PyTuple_Check(given);
    return source->is_of_files
               ? resolve_names(&source->files, io, given, (exd_search_options){.split = split})
               : exd_py_records_init(&source->records, given, NULL);
}

static void clear_source(record_source *source) {
    exd_file_set_clear(&source->files);
    exd_py_records_clear(&source->records);
}

static exd_error *inspect(const record_source *source, exd_inspection *inspection) {
    if (source->is_of_files)
        return exd_scan_files(exd_file_list_of(&source->files), (exd_scan_options){0}, inspection);
    exd_error *error = exd_inspection_add(inspection, &source->records.input.records, NULL);
    return error ? error : exd_inspection_finish(inspection);
}

static exd_error *write_report(const validate_call *call, exd_rope *json) {
    exd_rules rules = {0};
    exd_error *error = call->schema_path ? exd_rules_load(&rules, &call->io.context,
                                                          call->schema_path, call->environment)
                                         : exd_rules_read(&rules, call->schema, call->environment);
    exd_validation validation;
    exd_validation_init(&validation, &rules, NULL);
    if (call->has_baseline) exd_validation_add_baseline(&validation);
    validation.max_drift = call->max_drift;
    if (!error) error = inspect(&call->data, &validation.inspection);
    if (!error && validation.baseline) error = inspect(&call->baseline, validation.baseline);
    if (!error) error = exd_validation_conclude(&validation);
    if (!error) error = exd_validation_write_json(&validation, json);
    exd_validation_clear(&validation);
    exd_rules_clear(&rules);
    return error;
}

static PyObject *report_and_notes(const validate_call *call) {
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_rope json;
    exd_rope_init(&json, NULL, SIZE_MAX);
    PyObject *report = finish_report(&work, write_report(call, &json), &json);
    if (!report) return NULL;
    return Py_BuildValue("NNN", report, exd_py_notes(call->data.files.warnings),
                         exd_py_notes(call->baseline.files.warnings));
}

static PyObject *validate(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *schema, *data, *baseline;
    const char *environment, *split;
    int is_path;
    double max_drift;
    if (!PyArg_ParseTuple(arguments, "OSpzOzOd", &store, &schema, &is_path, &environment, &data,
                          &split, &baseline, &max_drift))
        return NULL;
    validate_call call = {
        .schema = exd_py_span(schema),
        .environment = environment ? exd_span_of(environment) : (exd_span){0},
        .has_baseline = baseline != Py_None,
        .max_drift = max_drift,
    };
    exd_py_io_init(&call.io, store);
    const bool is_open =
        (!is_path || PyArg_Parse(schema, "y", &call.schema_path)) &&
        open_source(&call.data, &call.io.context, data, split) &&
        (!call.has_baseline || open_source(&call.baseline, &call.io.context, baseline, NULL));
    PyObject *result = is_open ? report_and_notes(&call) : NULL;
    clear_source(&call.data);
    clear_source(&call.baseline);
    return result;
}

PyMethodDef exd_py_file_functions[] = {
    {.ml_name = "load_spec", .ml_meth = load_spec, .ml_flags = METH_VARARGS},
    {.ml_name = "resolve", .ml_meth = resolve, .ml_flags = METH_VARARGS},
    {.ml_name = "find_tfds_features", .ml_meth = find_tfds_features, .ml_flags = METH_VARARGS},
    {.ml_name = "inspect_files", .ml_meth = inspect_files, .ml_flags = METH_VARARGS},
    {.ml_name = "inspect_records", .ml_meth = inspect_records, .ml_flags = METH_VARARGS},
    {.ml_name = "validate", .ml_meth = validate, .ml_flags = METH_VARARGS},
    {0},
};
