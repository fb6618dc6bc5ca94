#include "spec/plan.h"

#include "base/size.h"
#include "data/array_codec.h"
#include "spec/conversion.h"
#include "spec/json.h"

static size_t structure_key_count(const exd_feature *feature) {
    return feature->index_count + feature->partition_count;
}

/* ---- Slots ---- */

/* One key of a feature: that of its values, or else of an index or a partition. */
typedef struct reading {
    const exd_feature *feature;
    exd_span key;
    bool is_values;
} reading;

static bool needs_own_column(reading read) {
    return read.is_values && exd_feature_needs_own_column(read.feature);
}

static void fix_slot(const exd_plan *plan, exd_slot *slot) {
    const size_t value_size = slot->value_size ? slot->value_size : sizeof(int64_t);
    slot->layout = EXD_LAYOUT_FIXED;
    slot->width = exd_feature_shape_size(slot->feature);
    slot->row_size = exd_size_max(exd_size_mul(slot->width, value_size), 1);
    slot->is_required = !slot->feature->has_default;
    slot->no_kind_is_missing = plan->spec.form != EXD_SEQUENCE_FORM;
}

static void pad_slot(exd_slot *slot) {
    const exd_feature *feature = slot->feature;
    slot->width = exd_feature_shape_size(feature);
    slot->is_required = feature->is_sequence && !feature->allow_missing;
    if (feature->pad_to)
        slot->most_items = (size_t)feature->pad_to * (feature->is_sequence ? 1 : slot->width);
}

static exd_slot slot_for(const exd_plan *plan, reading read) {
    const exd_feature *feature = read.feature;
    exd_slot slot = {
        .key = read.key,
        .type = read.is_values ? exd_dtype_stored(feature->dtype) : EXD_STORED_INT64,
        .layout = feature->is_sequence ? EXD_LAYOUT_STEPS : EXD_LAYOUT_LIST,
        .width = feature->is_sequence ? 0 : 1,
        .no_kind_is_missing = true,
        .has_own_column = needs_own_column(read),
        .is_converted = read.is_values && exd_feature_converts(feature),
        .dtype = read.is_values ? exd_feature_result_dtype(feature) : EXD_INT64,
        .value_size = read.is_values ? exd_feature_value_size(feature) : sizeof(int64_t),
        .most_items = SIZE_MAX,
        .row_size = sizeof(int64_t) + sizeof(uint8_t),
        .default_value = feature->has_default ? &feature->default_value : NULL,
        .feature = feature,
    };
    if (feature->kind == EXD_FIXED_LEN_FEATURE) {
        fix_slot(plan, &slot);
    } else if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) {
        pad_slot(&slot);
    } else if (feature->kind == EXD_VAR_LEN_FEATURE && !feature->is_sequence) {
        slot.layout = EXD_LAYOUT_SPARSE;
    }
    return slot;
}

/* The spec is valid, so only memory can fail. */
static bool convert_default(exd_slot *slot, exd_converter *converter, exd_arena *arena) {
    exd_values *converted = exd_arena_alloc(arena, 1, sizeof *converted);
    if (!converted) return false;
    slot->default_value = converted;
    exd_error *error = exd_convert_default(converter, slot->feature, arena, converted);
    const bool is_converted = !error;
    exd_error_free(error);
    return is_converted;
}

static bool convert_defaults(exd_plan *plan) {
    exd_converter converter;
    size_t pixels_left;
    exd_default_converter_init(&converter, &pixels_left, plan->spec.arena.account);
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < plan->slot_count; i++) {
        exd_slot *slot = &plan->slots[i];
        if (!slot->default_value) continue;
        if (slot->is_converted) has_memory = convert_default(slot, &converter, &plan->spec.arena);
        if (has_memory && slot->layout == EXD_LAYOUT_FIXED && slot->value_size == 0)
            slot->default_string_size = exd_values_size(slot->default_value);
        plan->bindings[slot->feature - plan->spec.features].padding = slot->default_value;
    }
    exd_converter_clear(&converter);
    return has_memory;
}

static void add_up_slot(exd_plan *plan, size_t index) {
    const exd_slot *slot = &plan->slots[index];
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    const bool is_sparse = slot->layout == EXD_LAYOUT_SPARSE;
    const exd_encoding *encoding = slot->is_converted ? slot->feature->decode : NULL;
    plan->can_expand |= encoding || index >= plan->key_count;
    plan->has_images |= encoding && exd_feature_is_image(slot->feature);
    if (is_fixed && slot->is_required && slot->width > 0) {
        const size_t least = encoding ? exd_least_packed_size(encoding) : 1;
        plan->required_input = exd_size_add(plan->required_input, slot->width * least);
        plan->required_row_size = exd_size_add(plan->required_row_size, slot->row_size);
    } else {
        plan->optional_row_size = exd_size_add(plan->optional_row_size, slot->row_size);
    }
    if (is_sparse) {
        plan->sparse_row_size += slot->row_size;
    } else {
        plan->dense_slots[plan->dense_count++] = index;
    }
    plan->default_string_size += slot->default_string_size;
    plan->growing_array_count += (size_t)!is_fixed + (slot->value_size == 0) +
                                 (is_sparse || slot->layout == EXD_LAYOUT_STEPS);
}

/* ---- Bindings ---- */

/* While the slots of the keys are being made, a binding that needs an alias holds this plus its
 * key's slot. */
#define NEEDS_ALIAS ((size_t)1 << 63)

typedef bool binder(exd_plan *plan, reading read, size_t *index);

/* Finds or adds the key's slot. Feature lists come last in a spec, so theirs do too. */
static bool bind_key(exd_plan *plan, reading read, size_t *index) {
    const exd_feature *feature = read.feature;
    exd_keymap *map = feature->is_sequence ? &plan->lists : &plan->features;
    const size_t number = exd_keyset_add(&map->set, read.key);
    if (number == EXD_NO_KEY) return false;
    *index = number + (feature->is_sequence ? plan->features.set.count : 0);
    exd_slot *slot = &plan->slots[*index];
    if (*index == plan->slot_count) {
        *slot = slot_for(plan, read);
        plan->slot_count++;
        return true;
    }
    plan->rereading_count += read.is_values || slot->has_own_column;
    if (slot->has_own_column || needs_own_column(read)) {
        *index += NEEDS_ALIAS;
        plan->can_expand = true;
    } else if (slot->layout == EXD_LAYOUT_SPARSE && feature->kind != EXD_VAR_LEN_FEATURE) {
        slot->layout = EXD_LAYOUT_LIST; /* Every other kind needs an offset for each row. */
    }
    return true;
}

static bool bind_alias(exd_plan *plan, reading read, size_t *index) {
    if (*index < NEEDS_ALIAS) return true;
    plan->originals[plan->slot_count - plan->key_count] = *index - NEEDS_ALIAS;
    *index = plan->slot_count++;
    plan->slots[*index] = slot_for(plan, read);
    return true;
}

static bool bind_feature(exd_plan *plan, size_t number, binder *bind) {
    const exd_feature *feature = &plan->spec.features[number];
    exd_binding *binding = &plan->bindings[number];
    if (!bind(plan, (reading){.feature = feature, .key = feature->value_key, .is_values = true},
              &binding->values))
        return false;
    for (size_t i = 0; i < feature->index_count; i++) {
        if (!bind(plan,
                  (reading){.feature = feature, .key = feature->indices[i].key, .is_values = false},
                  &binding->structure[i]))
            return false;
    }
    for (size_t i = 0; i < feature->partition_count; i++) {
        const exd_partition *partition = &feature->partitions[i];
        if (partition->kind == EXD_UNIFORM_ROW_LENGTH) {
            binding->structure[i] = binding->values;
        } else if (!bind(plan,
                         (reading){.feature = feature, .key = partition->key, .is_values = false},
                         &binding->structure[i])) {
            return false;
        }
    }
    return true;
}

static bool bind_features(exd_plan *plan, size_t most_slots) {
    exd_spec *spec = &plan->spec;
    for (size_t i = 0; i < spec->feature_count; i++) {
        const size_t count = structure_key_count(&spec->features[i]);
        if (count > 0) plan->structured_features[plan->structured_count++] = i;
        plan->bindings[i] =
            (exd_binding){.structure = exd_arena_alloc(&spec->arena, count, sizeof(size_t))};
        if (!plan->bindings[i].structure || !bind_feature(plan, i, bind_key)) return false;
    }
    plan->key_count = plan->slot_count;
    if (!plan->can_expand) return true;
    plan->originals = exd_arena_alloc(&spec->arena, most_slots - plan->key_count, sizeof(size_t));
    for (size_t i = 0; plan->originals && i < spec->feature_count; i++)
        bind_feature(plan, i, bind_alias);
    return plan->originals != NULL;
}

/* ---- The plan ---- */

static bool build_keymaps(exd_plan *plan) {
    exd_arena *arena = &plan->spec.arena;
    exd_span *keys = exd_arena_alloc(arena, plan->key_count, sizeof *keys);
    if (!keys) return false;
    for (size_t i = 0; i < plan->key_count; i++) keys[i] = plan->slots[i].key;
    return exd_keymap_build(&plan->features, keys, arena) &&
           exd_keymap_build(&plan->lists, keys + plan->features.set.count, arena);
}

static bool compile(exd_plan *plan) {
    exd_spec *spec = &plan->spec;
    size_t most_slots = 0;
    for (size_t i = 0; i < spec->feature_count; i++)
        most_slots += 1 + structure_key_count(&spec->features[i]);

    plan->slots = exd_arena_alloc(&spec->arena, most_slots, sizeof *plan->slots);
    if (!plan->slots) return false;
    plan->bindings = exd_arena_alloc(&spec->arena, spec->feature_count, sizeof *plan->bindings);
    plan->structured_features =
        plan->bindings ? exd_arena_alloc(&spec->arena, spec->feature_count, sizeof(size_t)) : NULL;
    if (!plan->structured_features || !bind_features(plan, most_slots) || !convert_defaults(plan))
        return false;

    plan->dense_slots = exd_arena_alloc(&spec->arena, plan->slot_count, sizeof *plan->dense_slots);
    if (!plan->dense_slots) return false;
    for (size_t i = 0; i < plan->slot_count; i++) add_up_slot(plan, i);
    return build_keymaps(plan);
}

static exd_error *compile_parts(exd_plan *plan) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < EXD_PART_COUNT; i++) {
        exd_spec spec = {.arena.account = plan->spec.arena.account};
        error = exd_spec_of_part(&plan->spec, (exd_part)i, &spec);
        if (!error && spec.feature_count > 0) error = exd_plan_from_spec(&spec, &plan->parts[i]);
        exd_spec_clear(&spec);
    }
    return error;
}

exd_error *exd_plan_from_spec(exd_spec *spec, exd_plan **out) {
    exd_account *account = spec->arena.account;
    *out = NULL;

    exd_error *error = exd_spec_validate(spec);
    exd_plan *plan = error ? NULL : exd_arena_alloc(&spec->arena, 1, sizeof *plan);
    if (!plan) {
        exd_spec_clear(spec);
        return error ? error : exd_account_error(account);
    }
    *plan = (exd_plan){
        .references = 1,
        .spec = *spec,
        .features.set.account = account,
        .lists.set.account = account,
    };
    *spec = (exd_spec){.arena.account = account};
    exd_account_retain(account);

    if (!compile(plan)) error = exd_account_error(account);
    if (!error && plan->spec.form == EXD_RANKING_FORM) error = compile_parts(plan);
    if (error) {
        exd_plan_free(plan);
        return error;
    }
    *out = plan;
    return NULL;
}

exd_error *exd_plan_from_json(exd_span json, exd_account *account, exd_plan **out) {
    exd_spec spec = {.arena.account = account};
    *out = NULL;
    exd_error *error = exd_spec_read_json(&spec, json);
    if (!error) error = exd_plan_from_spec(&spec, out);
    exd_spec_clear(&spec);
    return error;
}

exd_error *exd_plan_compile(exd_span json, exd_plan **out) {
    return exd_plan_from_json(json, NULL, out);
}

size_t exd_plan_slot_of(const exd_plan *plan, exd_span key, bool is_sequence) {
    const size_t number =
        exd_keyset_find(is_sequence ? &plan->lists.set : &plan->features.set, key);
    return number != EXD_NO_KEY && is_sequence ? plan->features.set.count + number : number;
}

exd_plan *exd_plan_retain(exd_plan *plan) {
    atomic_fetch_add(&plan->references, 1);
    return plan;
}

void exd_plan_free(exd_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->references, 1) > 1) return;
    exd_spec spec = plan->spec; /* A copy, since the plan lies in its arena. */
    exd_account *account = spec.arena.account;
    for (size_t i = 0; i < EXD_PART_COUNT; i++) exd_plan_free(plan->parts[i]);
    exd_keyset_clear(&plan->features.set);
    exd_keyset_clear(&plan->lists.set);
    exd_spec_clear(&spec);
    exd_account_free(account);
}

const exd_spec *exd_plan_spec(const exd_plan *plan) {
    return &plan->spec;
}
