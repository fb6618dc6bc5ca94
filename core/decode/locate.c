#include "decode/locate.h"

/* The map's slots start at `first`. */
static exd_wire_fault locate_in(exd_pieces entries, const exd_keymap *keys, size_t first,
                                exd_cell *cells, size_t *found, size_t *found_count) {
    for (exd_entry entry; exd_entries_next(&entries, &entry);) {
        const size_t number = exd_keyset_find(&keys->set, entry.key);
        if (number == EXD_NO_KEY) continue;
        if (found && !cells[first + number].data) found[(*found_count)++] = first + number;
        cells[first + number] = exd_cell_of(entry.value);
    }
    return entries.fault;
}

exd_wire_fault exd_locate_keys(const exd_plan *plan, exd_span record, exd_cell *cells,
                               size_t *found, size_t *found_count) {
    const exd_wire_fault fault = locate_in(exd_entries_of(record, EXD_FEATURES), &plan->features, 0,
                                           cells, found, found_count);
    if (fault || plan->spec.form != EXD_SEQUENCE_FORM) return fault;
    return locate_in(exd_entries_of(record, EXD_FEATURE_LISTS), &plan->lists,
                     plan->features.set.count, cells, found, found_count);
}

exd_wire_fault exd_locate(const exd_plan *plan, exd_span record, exd_cell *cells) {
    const exd_wire_fault fault = exd_locate_keys(plan, record, cells, NULL, NULL);
    for (size_t alias = plan->key_count; alias < plan->slot_count; alias++)
        cells[alias] = cells[exd_plan_original(plan, alias)];
    return fault;
}
