/* Rows as JSON Lines. */
#include "base/size.h"
#include "formats/response/json_error.h"
#include "formats/response/json_values.h"
#include "formats/response/table.h"
#include "formats/response/writers.h"

/* Returns a lower bound on the size of the text. Names and empty lists can make it far larger than
 * the batch, and such a response is refused before it is written. */
static size_t least_size(const exd_node *node, exd_range items) {
    const size_t count = exd_range_size(items);
    if (node->kind == EXD_VALUE_NODE) return count;
    if (node->kind == EXD_STRUCT_NODE && node->present) return count;
    const exd_range contents = exd_node_contents(node, items);
    size_t size = exd_size_mul(count, 2);
    if (exd_range_size(contents) > count)
        size = exd_size_add(size, exd_range_size(contents) - count); /* Commas */
    for (size_t i = 0; i < node->child_count; i++) {
        const exd_node *child = &node->children[i];
        if (node->kind == EXD_STRUCT_NODE)
            size = exd_size_add(size, exd_size_mul(count, child->name.size + strlen("\"\":")));
        size = exd_size_add(size, least_size(child, contents));
    }
    return size;
}

static void put_items(exd_json_writer *json, const exd_node *node, exd_range items,
                      const exd_write_options *options);

static void put_struct(exd_json_writer *json, const exd_node *node, size_t item,
                       const exd_write_options *options) {
    exd_json_begin_object(json);
    for (size_t i = 0; i < node->child_count; i++) {
        exd_json_member_named(json, node->children[i].name);
        put_items(json, &node->children[i], (exd_range){item, item + 1}, options);
    }
    exd_json_end_object(json);
}

static void put_list(exd_json_writer *json, const exd_node *node, size_t item,
                     const exd_write_options *options) {
    exd_json_begin_array(json);
    put_items(json, node->children, exd_node_contents(node, (exd_range){item, item + 1}), options);
    exd_json_end_array(json);
}

static void put_items(exd_json_writer *json, const exd_node *node, exd_range items,
                      const exd_write_options *options) {
    if (node->kind == EXD_VALUE_NODE) {
        exd_json_put_values(json, node->values, items.begin, items.end, options);
        return;
    }
    for (size_t i = items.begin; i < items.end && !json->rope->failure; i++) {
        if (node->present && !node->present[i]) {
            exd_json_put_null(json);
        } else if (node->kind == EXD_LIST_NODE) {
            put_list(json, node, i, options);
        } else {
            put_struct(json, node, i, options);
        }
    }
}

/* ---- Rows ---- */

/* The text `,"a":null,"b":null` for all the columns. Each row copies from it, so a name is spelt
 * once for the batch, and neighbouring nulls are one copy. */
typedef struct null_row {
    exd_span text;
    size_t *ends; /* Of each column's text. */
} null_row;

static exd_error *spell_null_row(exd_table *table, null_row *out) {
    const exd_node *root = &table->root;
    out->ends = exd_arena_alloc(&table->arena, root->child_count, sizeof *out->ends);
    if (!out->ends) return exd_account_error(table->arena.account);
    exd_rope text;
    exd_rope_init(&text, table->arena.account, SIZE_MAX);
    exd_json_writer json = {.rope = &text, .comma_size = 1};
    for (size_t i = 0; i < root->child_count; i++) {
        exd_json_member_named(&json, root->children[i].name);
        exd_json_put_null(&json);
        out->ends[i] = exd_rope_written(&text);
    }
    exd_error *error = exd_rope_to_arena(&text, &table->arena, &out->text);
    exd_rope_clear(&text);
    return error;
}

static void put_row(exd_json_writer *json, const exd_node *root, const null_row *nulls, size_t row,
                    const exd_write_options *options) {
    exd_json_begin_object(json);
    size_t copied = strlen(",");
    for (size_t i = 0; i < root->child_count; i++) {
        const exd_node *column = &root->children[i];
        if (column->present && !column->present[row]) continue;
        const size_t name_end = nulls->ends[i] - strlen("null");
        exd_rope_append(json->rope, (exd_span){nulls->text.data + copied, name_end - copied});
        copied = nulls->ends[i];
        json->comma_size = 0;
        put_items(json, column, (exd_range){row, row + 1}, options);
    }
    if (copied < nulls->text.size)
        exd_rope_append(json->rope,
                        (exd_span){nulls->text.data + copied, nulls->text.size - copied});
    exd_json_end_object(json);
    exd_json_end_line(json, 0);
}

exd_error *exd_write_jsonl(const exd_batch *batch, const exd_write_options *options,
                           exd_rope *out) {
    exd_json_writer json = {.rope = out};
    exd_table table;
    exd_rope_fail(out, exd_table_init(&table, batch, out->chunks.account));
    if (!out->failure) exd_rope_expect(out, least_size(&table.root, table.rows));
    null_row nulls = {0};
    if (!out->failure) exd_rope_fail(out, spell_null_row(&table, &nulls));
    for (size_t row = 0; row < batch->size && !out->failure; row++)
        put_row(&json, &table.root, &nulls, row, options);
    exd_table_clear(&table);

    if (batch->skipped_count > 0 && !options->is_streamed) {
        exd_json_begin_object(&json);
        exd_json_member(&json, "_skipped");
        exd_json_put_skipped(&json, batch);
        exd_json_end_object(&json);
        exd_json_end_line(&json, 0);
    }
    return exd_rope_finish(out);
}
