/* Chooses among the parse nodes of a model. */
#include "import/model.h"

#include <stdio.h>

#include "import/parse_node.h"
#include "import/parse_sites.h"
#include "spec/json.h"

static const char default_signature[] = "serving_default";

typedef struct site_list {
    const exd_site *items;
    size_t count;
} site_list;

static site_list sites_in(const exd_buffer *buffer) {
    return (site_list){(const void *)buffer->data, buffer->size / sizeof(exd_site)};
}

/* ---- Naming nodes and signatures ---- */

typedef struct label {
    char text[512];
} label;

/* "node" in the main graph, and "node@function" in a function, as TensorFlow writes it. */
static label label_of(const exd_site *site) {
    const char *function = site->frame->scope->name;
    label result;
    (void)snprintf(result.text, sizeof result.text, "%.255s%s%.255s", site->node->name,
                   function ? "@" : "", function ? function : "");
    return result;
}

static bool same_signature(const exd_site *site, const char *signature) {
    return site->signature && strcmp(site->signature, signature) == 0;
}

/* What --signature can name to tell the sites apart: signatures if there are several, else nodes.
 */
static label list_choices(site_list sites, bool as_nodes) {
    label list = {""};
    for (size_t i = 0; i < sites.count; i++) {
        const exd_site *site = &sites.items[i];
        if (!as_nodes && i > 0 && site->signature == site[-1].signature) continue;
        label node = label_of(site);
        exd_phrase name = exd_quote(exd_span_of(as_nodes ? node.text : site->signature));
        size_t used = strlen(list.text);
        bool fits = used + strlen(name.text) + sizeof ", , ..." <= sizeof list.text;
        (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", used > 0 ? ", " : "",
                       fits ? name.text : "...");
        if (!fits) break;
    }
    return list;
}

/* ---- Reading the chosen nodes ---- */

static exd_error *read_site(exd_graph *graph, const exd_site *site, exd_spec *spec,
                            exd_buffer *json) {
    exd_error *error = exd_parse_node_read(graph, site->frame, site->node, spec);
    if (!error) error = exd_spec_validate(spec);
    if (!error) error = exd_spec_write_json(spec, json);
    return exd_error_wrap(error, "node %s", exd_quote(exd_span_of(label_of(site).text)).text);
}

static exd_error *sites_differ(site_list sites) {
    bool as_nodes = sites.items[0].signature == sites.items[sites.count - 1].signature;
    return exd_error_new(EXD_INVALID_SPEC,
                         "its %s parse records differently; choose one with --signature: %s",
                         as_nodes ? "nodes" : "signatures", list_choices(sites, as_nodes).text);
}

/* Reads the first site into the importer's spec, and checks that the others say the same. */
static exd_error *read_sites(exd_graph *graph, site_list sites) {
    exd_account *account = graph->importer->scratch.account;
    exd_buffer first = {.account = account};
    exd_error *error = read_site(graph, &sites.items[0], graph->importer->spec, &first);
    for (size_t i = 1; !error && i < sites.count; i++) {
        exd_spec spec = {.arena.account = account};
        exd_buffer json = {.account = account};
        error = read_site(graph, &sites.items[i], &spec, &json);
        if (!error && !exd_span_equal(exd_buffer_span(&first), exd_buffer_span(&json)))
            error = sites_differ(sites);
        exd_spec_clear(&spec);
        exd_buffer_clear(&json);
    }
    exd_buffer_clear(&first);
    return error;
}

/* ---- Choosing ---- */

typedef struct model {
    exd_graph graph;
    const Tf__MetaGraph *meta;
    exd_buffer signed_sites; /* Of all signatures, one signature after another. */
    exd_buffer all_sites;
} model;

static site_list sites_of(const model *m, const char *signature) {
    site_list rest = sites_in(&m->signed_sites);
    for (; rest.count > 0 && !same_signature(rest.items, signature); rest.count--) rest.items++;
    size_t count = 0;
    while (count < rest.count && same_signature(&rest.items[count], signature)) count++;
    return (site_list){rest.items, count};
}

static bool has_signature(const model *m, const char *name) {
    for (size_t i = 0; i < m->meta->n_signature_def; i++)
        if (strcmp(m->meta->signature_def[i]->key, name) == 0) return true;
    return false;
}

static exd_error *find_all_sites(model *m) {
    exd_error *error = exd_sites_of_graph(&m->graph, &m->all_sites);
    if (error || m->all_sites.size > 0) return error;
    return exd_error_new(EXD_INVALID_SPEC,
                         "it has no ParseExample, ParseExampleV2, ParseSingleExample or "
                         "ParseSequenceExampleV2 node, so it does not take serialized records");
}

static exd_error *bad_choice(const model *m, const char *choice) {
    bool as_nodes = m->signed_sites.size == 0;
    return exd_error_new(
        EXD_INVALID_SPEC, "signature %s %s; the %s that parse records are %s",
        exd_quote(exd_span_of(choice)).text,
        has_signature(m, choice) ? "reaches no parse node" : "does not exist",
        as_nodes ? "nodes" : "signatures",
        list_choices(sites_in(as_nodes ? &m->all_sites : &m->signed_sites), as_nodes).text);
}

static exd_error *import_choice(model *m, const char *choice) {
    site_list sites = sites_of(m, choice);
    if (sites.count > 0) return read_sites(&m->graph, sites);

    exd_error *error = find_all_sites(m);
    if (error) return error;
    exd_site *items = (void *)m->all_sites.data;
    for (size_t i = 0; i < sites_in(&m->all_sites).count; i++)
        if (strcmp(label_of(&items[i]).text, choice) == 0) items[sites.count++] = items[i];
    sites.items = items;
    return sites.count > 0 ? read_sites(&m->graph, sites) : bad_choice(m, choice);
}

/* A node in a function does not count, since each call can give it other defaults. */
static bool are_one_node(site_list sites) {
    for (size_t i = 1; i < sites.count; i++) {
        if (sites.items[i].node != sites.items[0].node || sites.items[i].frame->caller)
            return false;
    }
    return true;
}

static exd_error *import_unsigned(model *m) {
    exd_error *error = find_all_sites(m);
    site_list sites = sites_in(&m->all_sites);
    if (!error) error = read_sites(&m->graph, sites);
    if (error || m->meta->n_signature_def == 0) return error;
    return exd_importer_note(m->graph.importer,
                             "no signature parses records, so this is the spec of node %s",
                             list_choices(sites, true).text);
}

/* The default signature's nodes; else those of all signatures; else all in the graph. */
static exd_error *import_usual(model *m) {
    site_list all = sites_in(&m->signed_sites);
    if (all.count == 0) return import_unsigned(m);
    site_list usual = sites_of(m, default_signature);
    exd_error *error = read_sites(&m->graph, usual.count > 0 ? usual : all);
    if (error) return error;
    if (usual.count == 0) {
        return exd_importer_note(m->graph.importer,
                                 "no records are parsed by %s, so this is the spec of %s",
                                 default_signature, list_choices(all, false).text);
    }
    if (usual.count == all.count || are_one_node(all)) return NULL;
    return exd_importer_note(m->graph.importer,
                             "this is the spec of %s; the signatures that parse records are %s",
                             default_signature, list_choices(all, false).text);
}

static exd_error *import_meta_graph(exd_importer *importer, const Tf__MetaGraph *meta,
                                    const char *choice, size_t source_size) {
    exd_account *account = importer->scratch.account;
    /* Enough to walk the whole graph for each of a hundred signatures. */
    size_t work = exd_size_add(exd_size_mul(source_size, 64), EXD_MIB);
    model m = {.graph = {.importer = importer, .work_left = work},
               .meta = meta,
               .signed_sites.account = account,
               .all_sites.account = account};
    exd_error *error = exd_graph_index(&m.graph, meta->graph_def);
    for (size_t i = 0; !error && i < meta->n_signature_def; i++)
        error = exd_sites_of_signature(&m.graph, meta->signature_def[i], &m.signed_sites);
    if (!error) error = choice ? import_choice(&m, choice) : import_usual(&m);
    exd_buffer_clear(&m.signed_sites);
    exd_buffer_clear(&m.all_sites);
    exd_graph_clear(&m.graph);
    return error;
}

static bool is_for_serving(const Tf__MetaGraph *meta) {
    for (size_t i = 0; meta->meta_info_def && i < meta->meta_info_def->n_tags; i++)
        if (strcmp(meta->meta_info_def->tags[i], "serve") == 0) return true;
    return false;
}

exd_error *exd_import_saved_model(exd_importer *importer, const Tf__SavedModel *saved,
                                  const char *choice, size_t source_size) {
    size_t count = saved->n_meta_graphs;
    size_t chosen = 0;
    while (chosen < count && !is_for_serving(saved->meta_graphs[chosen])) chosen++;
    const char *which = chosen < count ? "the first that is tagged \"serve\"" : "the first";
    if (chosen == count) chosen = 0;
    if (count == 0 || !saved->meta_graphs[chosen]->graph_def)
        return exd_error_new(EXD_INVALID_SPEC, "it has no graph");
    exd_error *error = NULL;
    if (count > 1)
        error = exd_importer_note(importer, "of the model's %zu graphs, this is %s", count, which);
    if (error) return error;
    return import_meta_graph(importer, saved->meta_graphs[chosen], choice, source_size);
}

exd_error *exd_import_graph(exd_importer *importer, const Tf__Graph *graph, const char *choice,
                            size_t source_size) {
    Tf__MetaGraph meta = TF__META_GRAPH__INIT;
    meta.graph_def = (Tf__Graph *)graph;
    return import_meta_graph(importer, &meta, choice, source_size);
}
