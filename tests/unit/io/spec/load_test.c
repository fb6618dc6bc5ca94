/* The spec that exd_plan_load() makes of a TFDS dataset. */
#include <exampled/reader.h>

#include "spec/plan.h"
#include "support/datasets.h"
#include "support/tfrecords.h"

#define SHARD "toy-train.tfrecord-00000-of-00001"

static void a_tfds_dataset_has_its_declared_types_however_it_is_named(void **state) {
    exd_buffer shard = {0};
    test_append_frame(&shard, test_example("{'x': [1, 2, 3, 4]}"));
    test_save(SHARD, exd_buffer_span(&shard));
    exd_buffer_clear(&shard);
    test_save("dataset_info.json",
              test_json("{'name': 'toy', 'splits': [{'name': 'train', 'shardLengths': ['1']}]}"));
    test_save("features.json",
              test_json("{'pythonClassName': 'FeaturesDict', 'featuresDict': {'features': {'x': "
                        "{'pythonClassName': 'Tensor', 'tensor': {'dtype': 'uint8', 'shape': "
                        "{'dimensions': ['2', '2']}}}}}}"));
    static const char *const names[] = {".", "features.json", SHARD, "toy-*"};
    for (size_t i = 0; i < EXD_COUNT_OF(names); i++) {
        exd_plan *plan;
        assert_no_error(exd_plan_load(names[i], NULL, &plan));
        assert_int_equal(plan->spec.features[0].cast, EXD_UINT8);
        assert_int_equal(plan->spec.features[0].rank, 2);
        exd_plan_free(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tfds_dataset_has_its_declared_types_however_it_is_named),
    };
    return cmocka_run_group_tests(tests, test_enter_folder, test_leave_folder);
}
