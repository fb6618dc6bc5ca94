/* Names of files at URLs, through a host that keeps a bucket in memory and counts its requests. */
#include <stdio.h>
#include <stdlib.h>

#include "io/fs/remote.h"
#include "io/spec/load.h"
#include "support/testing.h"
#include "support/tfrecords.h"

enum { MANY = 20000 };

typedef struct object {
    char url[80];
    exd_span bytes;
} object;

static struct {
    object objects[MANY + 1];
    size_t count;
    bool has_no_folders; /* As a web server. */
    atomic_size_t requests;
    atomic_size_t ranges;
    atomic_size_t polls_left;
} bucket;

static exd_buffer records;
static exd_file_set set;

static void put(const char *url, exd_span bytes) {
    object *added = &bucket.objects[bucket.count++];
    snprintf(added->url, sizeof added->url, "%s", url);
    added->bytes = bytes;
}

static void put_records(const char *url) {
    put(url, exd_buffer_span(&records));
}

static const object *find(const char *url) {
    for (size_t i = 0; i < bucket.count; i++)
        if (strcmp(bucket.objects[i].url, url) == 0) return &bucket.objects[i];
    return NULL;
}

/* The rest of `url`, or NULL if it is not below the folder. */
static const char *below(const char *folder, const char *url) {
    size_t size = strlen(folder);
    if (folder[size - 1] == '/') size--;
    return strncmp(url, folder, size) == 0 && url[size] == '/' ? url + size + 1 : NULL;
}

static exd_error *stat_url(void *context, const char *url, exd_file_status *out) {
    bucket.requests++;
    *out = (exd_file_status){.kind = EXD_NO_FILE};
    for (size_t i = 0; !bucket.has_no_folders && i < bucket.count; i++)
        if (below(url, bucket.objects[i].url)) out->kind = EXD_FOLDER;
    const object *found = find(url);
    if (found && out->kind != EXD_FOLDER)
        *out = (exd_file_status){.kind = EXD_REGULAR_FILE, .size = found->bytes.size};
    return NULL;
}

/* Backwards. The objects of one folder were put together. */
static exd_error *list_url(void *context, const char *url, size_t limit, exd_entry_visitor *visit,
                           void *visitor) {
    assert_false(bucket.has_no_folders);
    bucket.requests++;
    exd_error *error = NULL;
    char name[80] = "/";
    for (size_t i = bucket.count; !error && i-- > 0;) {
        const char *rest = below(url, bucket.objects[i].url);
        if (!rest) continue;
        const size_t size = strcspn(rest, "/");
        if (exd_span_is((exd_span){(const uint8_t *)rest, size}, name)) continue;
        snprintf(name, sizeof name, "%.*s", (int)size, rest);
        error = visit(visitor, name,
                      (exd_file_status){.kind = rest[size] ? EXD_FOLDER : EXD_REGULAR_FILE,
                                        .size = bucket.objects[i].bytes.size});
    }
    return error;
}

static exd_error *read_urls(void *context, exd_byte_range *ranges, size_t count) {
    bucket.requests++;
    bucket.ranges += count;
    for (size_t i = 0; i < count; i++) {
        const object *found = find(ranges[i].file->path);
        if (!found) return exd_error_new(EXD_INTERNAL, "no such object");
        assert_true(ranges[i].offset + ranges[i].size <= found->bytes.size);
        memcpy(ranges[i].bytes, found->bytes.data + ranges[i].offset, ranges[i].size);
    }
    return NULL;
}

static exd_error *poll_cancellation(void *context) {
    if (bucket.polls_left == 0) return exd_error_new(EXD_INTERNAL, "interrupted");
    bucket.polls_left--;
    return NULL;
}

static exd_fs urls;
static const exd_io_context io = {.urls = &urls, .cancel.poll = poll_cancellation};

static int start(void **state) {
    urls = exd_remote_fs(NULL, stat_url, list_url, read_urls);
    bucket.count = 0;
    bucket.has_no_folders = false;
    bucket.polls_left = SIZE_MAX;
    test_append_frame(&records, test_example("{'id': [1]}"));
    return 0;
}

static int finish(void **state) {
    exd_buffer_clear(&records);
    exd_file_set_clear(&set);
    return 0;
}

static exd_error *resolve(const char *name, const char *split) {
    exd_file_set_clear(&set);
    bucket.requests = bucket.ranges = 0;
    return exd_resolve(&set, &io, &name, 1, (exd_search_options){.split = split});
}

static void a_folder_is_walked_and_its_heads_are_fetched_together(void **state) {
    put("s3://b/d/", (exd_span){0});
    put_records("s3://b/d/z");
    put_records("s3://b/d/a/x");
    put_records("s3://b/d/a-1");
    put("s3://b/d/_SUCCESS", exd_span_of("done"));
    put("s3://b/d/z.idx", exd_span_of("0 31\n"));
    assert_no_error(resolve("s3://b/d/", NULL));
    assert_int_equal(set.count, 3);
    assert_string_equal(set.files[0].path, "s3://b/d/a-1");
    assert_string_equal(set.files[1].path, "s3://b/d/a/x");
    assert_string_equal(set.files[2].path, "s3://b/d/z");
    assert_int_equal(set.files[2].status.size, records.size);
    assert_int_equal(bucket.requests, 4);
    assert_int_equal(bucket.ranges, 3);

    put("s3://b/d/table", exd_span_of("a,b\n1,2\n"));
    assert_error(resolve("s3://b/d", NULL), EXD_INVALID_REQUEST, "\"s3://b/d/table\" in it is not");
}

static void put_many_shards(void) {
    for (int i = 0; i < MANY; i++) {
        char url[80];
        snprintf(url, sizeof url, "s3://b/d/t-%05d-of-%05d", i, MANY);
        put_records(url);
    }
}

static void many_shards_take_a_few_requests(void **state) {
    put_many_shards();
    static const char *const names[] = {"s3://b/d", "s3://b/d/t-*", "s3://b/d/t@20000"};
    for (size_t i = 0; i < EXD_COUNT_OF(names); i++) {
        assert_no_error(resolve(names[i], NULL));
        assert_int_equal(set.count, MANY);
        for (size_t at = 0; at < MANY; at++)
            assert_string_equal(set.files[at].path, bucket.objects[at].url);
        assert_null(set.warnings);
        assert_in_range(bucket.requests, 2, 3);
    }
    assert_error(resolve("s3://b/d/t@99999", NULL), EXD_INTERNAL, "00000-of-99999\" is missing");
    assert_int_equal(bucket.requests, 2);
}

static void the_host_may_interrupt(void **state) {
    put_many_shards();
    bucket.polls_left = 100;
    assert_error(resolve("s3://b/d/t@20000", NULL), EXD_INTERNAL, "interrupted");
}

static void a_web_server_is_never_listed(void **state) {
    bucket.has_no_folders = true;
    put_records("https://h/t-00000-of-00002");
    put_records("https://h/t-00001-of-00002");
    put_records("https://h/a?sig=x/y*@2");
    assert_no_error(resolve("https://h/t@2", NULL));
    assert_int_equal(set.count, 2);
    assert_no_error(resolve("https://h/a?sig=x/y*@2", NULL));
    assert_int_equal(bucket.requests, 1);
    assert_error(resolve("https://h/b?sig=x/y*@2", NULL), EXD_INTERNAL, "No such file");
    assert_error(resolve("http://[::1]/a", NULL), EXD_INTERNAL, "No such file");
}

static void signed_shards_are_one_family(void **state) {
    const char *const names[] = {"https://h/t-00000-of-00002?s=a",
                                 "https://h/t-00001-of-00002?s=b"};
    put_records(names[0]);
    put_records(names[1]);
    assert_no_error(exd_resolve(&set, &io, names, 2, (exd_search_options){0}));
    assert_null(set.warnings);
}

static void a_tfds_split_has_its_lengths(void **state) {
    put("gs://b/toy/1.0.0/dataset_info.json",
        test_json("{'name': 'toy', 'splits': [{'name': 'a', 'shardLengths': ['1', '4']},"
                  " {'name': 'b', 'shardLengths': ['1']}]}"));
    put_records("gs://b/toy/1.0.0/toy-a.tfrecord-00000-of-00002");
    put_records("gs://b/toy/1.0.0/toy-a.tfrecord-00001-of-00002");
    assert_no_error(resolve("gs://b/toy", "a"));
    assert_int_equal(set.count, 2);
    assert_int_equal(set.files[0].expected_records, 1);
    assert_int_equal(set.files[1].expected_records, 4);
    assert_int_equal(bucket.requests, 4);
}

static void a_url_needs_a_file_system(void **state) {
    const char *name = "s3://b/t-*";
    assert_error(exd_resolve(&set, NULL, &name, 1, (exd_search_options){0}), EXD_INVALID_REQUEST,
                 "is a URL");
}

static void specs_are_imported_and_inferred(void **state) {
    put("s3://b/spec.json",
        test_json("{'features': {'a': {'kind': 'VarLenFeature', 'dtype': 'int64'},"
                  " 'b': {'kind': 'VarLenFeature', 'dtype': 'int64'}}}"));
    put_records("s3://b/d/x");
    static const struct {
        const char *url;
        size_t features;
    } cases[] = {{"s3://b/spec.json", 2}, {"s3://b/d", 1}, {"s3://b/d/x", 1}, {"s3://b/d/*", 1}};
    const exd_import_options options = {.max_json_bytes = EXD_MIB};
    exd_spec spec = {0};
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        assert_no_error(exd_spec_load(&io, cases[i].url, options, &spec));
        assert_int_equal(spec.feature_count, cases[i].features);
        exd_spec_clear(&spec);
    }
    assert_error(exd_spec_load(&io, "s3://b/absent", options, &spec), EXD_INVALID_REQUEST,
                 "No such file");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_folder_is_walked_and_its_heads_are_fetched_together),
        TEST(many_shards_take_a_few_requests),
        TEST(the_host_may_interrupt),
        TEST(a_web_server_is_never_listed),
        TEST(signed_shards_are_one_family),
        TEST(a_tfds_split_has_its_lengths),
        TEST(a_url_needs_a_file_system),
        TEST(specs_are_imported_and_inferred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
