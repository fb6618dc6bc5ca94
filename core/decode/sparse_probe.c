#include "decode/sparse_probe.h"

#include <stdlib.h>

typedef struct index_list {
    size_t *items;
    size_t count;
} index_list;

/* A feature that reads a key. */
typedef struct reader {
    struct reader *next;
    size_t feature;
} reader;

typedef struct slot_state {
    reader *readers;    /* Of its key, under any alias. An alias has none. */
    size_t weight;      /* How many times its row counts in exd_row_cost(). */
    size_t absent_cost; /* What it adds to that if its key is absent. */
    uint64_t listed_in; /* The number of the last record for which it was listed. */
    /* Once it is reported as missing, it is a repeat in each record that does not list it. This is
     * the number of the record that reported it, plus one for each later one that has listed it. */
    uint64_t accounted;
} slot_state;

struct exd_sparse_probe {
    exd_decoding *decoding;
    const exd_plan *plan;
    bool counts_repeats;
    bool is_usable;
    size_t empty_cost; /* Of a row in which every key is absent. */
    slot_state *slots;
    uint64_t *feature_listed_in;
    index_list required; /* The slots that may not be absent. Those that are reported come first. */
    size_t reported_count;

    uint64_t record_count;
    index_list found, listed_slots, listed_features; /* Of the latest record. */
};

static size_t key_slot_of(const exd_plan *plan, size_t slot) {
    return slot < plan->key_count ? slot : exd_plan_original(plan, slot);
}

/* A feature reads its structure keys, and then its values. */
static size_t slot_count_of(const exd_plan *plan, size_t feature) {
    return plan->spec.features[feature].index_count + plan->spec.features[feature].partition_count +
           1;
}

static size_t slot_of(const exd_plan *plan, size_t feature, size_t index) {
    const exd_binding *binding = &plan->bindings[feature];
    return index + 1 < slot_count_of(plan, feature) ? binding->structure[index] : binding->values;
}

/* ---- The empty record ---- */

static bool note_readers(exd_sparse_probe *self, size_t feature, exd_arena *arena) {
    const exd_plan *plan = self->plan;
    const size_t count = slot_count_of(plan, feature);
    reader *readers = exd_arena_alloc(arena, count, sizeof *readers);
    if (!readers) return false;
    for (size_t i = 0; i < count; i++) {
        slot_state *key = &self->slots[key_slot_of(plan, slot_of(plan, feature, i))];
        readers[i] = (reader){.next = key->readers, .feature = feature};
        key->readers = &readers[i];
    }
    const size_t values = plan->bindings[feature].values;
    self->slots[values].weight += plan->slots[values].feature != &plan->spec.features[feature];
    return true;
}

static bool allocate(exd_sparse_probe *self, exd_arena *arena) {
    const size_t slots = self->plan->slot_count, features = self->plan->spec.feature_count;
    self->slots = exd_arena_alloc(arena, slots, sizeof *self->slots);
    self->feature_listed_in = exd_arena_zeroed(arena, features, sizeof(uint64_t));
    size_t *lists = exd_arena_alloc(arena, 3 * slots + features, sizeof *lists);
    if (!self->slots || !self->feature_listed_in || !lists) return false;
    self->required.items = lists;
    self->found.items = lists + slots;
    self->listed_slots.items = lists + 2 * slots;
    self->listed_features.items = lists + 3 * slots;
    for (size_t i = 0; i < slots; i++) self->slots[i] = (slot_state){.weight = 1};
    for (size_t i = 0; i < features; i++) {
        if (!note_readers(self, i, arena)) return false;
    }
    return true;
}

static size_t cost_of_slot(const exd_sparse_probe *self, size_t slot) {
    return exd_size_mul(exd_column_row_size(&self->decoding->batch->columns[slot], 0),
                        self->slots[slot].weight);
}

static exd_error *note_fault_of_empty(void *probe, const exd_error *fault) {
    if (fault->code != EXD_MISSING_FEATURE) ((exd_sparse_probe *)probe)->is_usable = false;
    return NULL;
}

static exd_error *decode_empty(exd_sparse_probe *self) {
    exd_decoding *decoding = self->decoding;
    exd_location location = EXD_NOWHERE;
    location.record = 0; /* Only a fault that blames a record reaches the handler. */
    exd_error *error =
        exd_decode_example(decoding, exd_span_of(""), location, note_fault_of_empty, self);
    for (size_t i = 0; !error && self->is_usable && i < self->plan->slot_count; i++) {
        if (decoding->cells[i].size == EXD_FAULTY_CELL) {
            self->required.items[self->required.count++] = i;
        } else {
            self->slots[i].absent_cost = cost_of_slot(self, i);
            self->empty_cost = exd_size_add(self->empty_cost, self->slots[i].absent_cost);
        }
    }
    exd_clear_row(decoding);
    return error;
}

exd_error *exd_sparse_probe_new(exd_decoding *decoding, bool counts_repeats,
                                exd_sparse_probe **out) {
    exd_arena *arena = &decoding->batch->arena;
    exd_sparse_probe *self = exd_arena_alloc(arena, 1, sizeof *self);
    if (!self) return exd_account_error(arena->account);
    *self = (exd_sparse_probe){.decoding = decoding,
                               .plan = decoding->batch->plan,
                               .counts_repeats = counts_repeats,
                               .is_usable = true};
    exd_error *error =
        allocate(self, arena) ? decode_empty(self) : exd_account_error(arena->account);
    if (!error) *out = self;
    return error;
}

bool exd_sparse_probe_is_usable(const exd_sparse_probe *probe) {
    return probe->is_usable;
}

/* ---- Listing what a record needs ---- */

static void list_feature(exd_sparse_probe *self, size_t feature) {
    if (self->feature_listed_in[feature] == self->record_count) return;
    self->feature_listed_in[feature] = self->record_count;
    self->listed_features.items[self->listed_features.count++] = feature;
    exd_cell *cells = self->decoding->cells;
    for (size_t i = 0; i < slot_count_of(self->plan, feature); i++) {
        const size_t slot = slot_of(self->plan, feature, i);
        if (self->slots[slot].listed_in == self->record_count) continue;
        self->slots[slot].listed_in = self->record_count;
        self->listed_slots.items[self->listed_slots.count++] = slot;
        cells[slot] = cells[key_slot_of(self->plan, slot)];
    }
}

static void list_readers(exd_sparse_probe *self, size_t slot) {
    const reader *each = self->slots[key_slot_of(self->plan, slot)].readers;
    for (; each; each = each->next) list_feature(self, each->feature);
}

/* One missing key that has been reported is listed again, so that the record has a fault. */
static void list_required(exd_sparse_probe *self) {
    const size_t *required = self->required.items;
    for (size_t i = 0; i < self->reported_count; i++) {
        if (self->decoding->cells[key_slot_of(self->plan, required[i])].data) continue;
        list_readers(self, required[i]);
        break;
    }
    for (size_t i = self->reported_count; i < self->required.count; i++)
        list_readers(self, required[i]);
}

static int compare_indices(const void *left, const void *right) {
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

/* The lists are sorted, so that faults come in the order of the plan. */
static void list_needs(exd_sparse_probe *self) {
    self->record_count++;
    for (size_t i = 0; i < self->found.count; i++) list_readers(self, self->found.items[i]);
    list_required(self);
    qsort(self->listed_slots.items, self->listed_slots.count, sizeof(size_t), compare_indices);
    if (self->plan->structured_count > 0)
        qsort(self->listed_features.items, self->listed_features.count, sizeof(size_t),
              compare_indices);
}

/* ---- One record ---- */

static size_t cost_of_row(const exd_sparse_probe *self) {
    size_t cost = self->empty_cost;
    for (size_t i = 0; i < self->listed_slots.count; i++) {
        const size_t slot = self->listed_slots.items[i];
        cost = exd_size_add(cost - self->slots[slot].absent_cost, cost_of_slot(self, slot));
    }
    return cost;
}

static void count_repeats(exd_sparse_probe *self) {
    for (size_t i = 0; i < self->listed_slots.count; i++)
        self->slots[self->listed_slots.items[i]].accounted++;
    size_t *required = self->required.items;
    for (size_t i = self->reported_count; i < self->required.count; i++) {
        const size_t slot = required[i];
        const exd_cell cell = self->decoding->cells[slot];
        if (cell.data || cell.size != EXD_FAULTY_CELL) continue;
        self->slots[slot].accounted = self->record_count;
        required[i] = required[self->reported_count];
        required[self->reported_count++] = slot;
    }
}

static exd_error *check_listed(exd_sparse_probe *self, exd_row_decoder *row) {
    list_needs(self);
    row->slots = self->listed_slots.items;
    row->slot_count = self->listed_slots.count;
    row->features = self->listed_features.items;
    row->feature_count = self->listed_features.count;
    exd_error *error = exd_fill_row(row);
    if (self->counts_repeats) count_repeats(self);
    if (error || row->is_too_large) return error;
    self->decoding->row_cost = row->fault_count == 0 ? cost_of_row(self) : 0;
    return exd_check_row(row, self->decoding->row_cost);
}

static void clear_slots(exd_decoding *decoding, index_list *slots) {
    for (size_t i = 0; i < slots->count; i++) {
        exd_column_truncate(&decoding->batch->columns[slots->items[i]], 0);
        decoding->cells[slots->items[i]] = (exd_cell){0};
    }
    slots->count = 0;
}

exd_error *exd_sparse_probe_check(exd_sparse_probe *probe, exd_row_decoder row) {
    const exd_wire_fault damage = exd_locate_keys(probe->plan, row.record, probe->decoding->cells,
                                                  probe->found.items, &probe->found.count);
    exd_error *error = damage ? exd_report_framing(&row, damage) : check_listed(probe, &row);
    clear_slots(probe->decoding, &probe->found);
    clear_slots(probe->decoding, &probe->listed_slots);
    probe->listed_features.count = 0;
    return error;
}

exd_error *exd_sparse_probe_end(exd_sparse_probe *probe, exd_repeat_handler handler,
                                void *context) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < probe->reported_count; i++) {
        const size_t slot = probe->required.items[i];
        const uint64_t repeats = probe->record_count - probe->slots[slot].accounted;
        if (repeats > 0) error = handler(context, probe->plan->slots[slot].key, repeats);
    }
    probe->reported_count = 0;
    return error;
}
