#include "scenario/yaml_tree.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

struct reader {
    const struct source *source;
    yaml_parser_t parser;
    yaml_event_t event;  /* the one being read */
    GHashTable *anchors; /* char * to struct node */
    int64_t aliased;     /* the weight that aliases have added */
};

static struct node *read_node(struct reader *reader, int depth, GError **error);

static struct place place_of(const struct reader *reader, yaml_mark_t mark)
{
    return (struct place){reader->source, (int)mark.line + 1, (int)mark.column + 1};
}

static struct place here(const struct reader *reader)
{
    return place_of(reader, reader->event.start_mark);
}

static const char *syntax_advice(const yaml_parser_t *parser)
{
    const char *context = parser->context ? parser->context : "";
    if (strstr(parser->problem, "tab") || strstr(parser->problem, "cannot start any token"))
        return "indent with spaces, not tabs, and quote text that starts with @, ` or %";
    if (strstr(parser->problem, "mapping values"))
        return "check the indentation, and quote text that holds \": \"";
    if (strstr(parser->problem, "escape"))
        return "put text with backslashes in single quotes";
    if (strstr(context, "alias") || strstr(context, "anchor"))
        return "quote text that starts with * or &";
    if (strstr(context, "flow"))
        return "close the bracket, and quote text that holds any of ,[]{} such as \"${name}\"";
    return "check the indentation and the quotes";
}

static bool fail_syntax(const struct reader *reader, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        g_error("out of memory");
    if (parser->error == YAML_READER_ERROR)
        return fail_at(error, source_place(reader->source, parser->problem_offset),
                       "not valid YAML: %s; save the file as plain UTF-8 text", parser->problem);
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" %s from line %zu", parser->context, parser->context_mark.line + 1)
            : g_strdup("");
    return fail_at(error, place_of(reader, parser->problem_mark), "not valid YAML: %s%s; %s",
                   parser->problem, context, syntax_advice(parser));
}

static bool advance(struct reader *reader, GError **error)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_syntax(reader, error);
}

static bool check_tag(const struct reader *reader, const yaml_char_t *tag, GError **error)
{
    static const char *const known[] = {"!",           YAML_STR_TAG, YAML_NULL_TAG,
                                        YAML_BOOL_TAG, YAML_INT_TAG, YAML_FLOAT_TAG,
                                        YAML_SEQ_TAG,  YAML_MAP_TAG, NULL};
    return !tag || g_strv_contains(known, (const char *)tag) ||
           fail_at(error, here(reader), "unknown YAML tag \"%s\"; quote text that starts with !",
                   tag);
}

static bool check_depth(const struct reader *reader, int depth, GError **error)
{
    return depth <= LIMIT_YAML_DEPTH ||
           fail_at(error, here(reader), "nested more than %d deep; flatten it", LIMIT_YAML_DEPTH);
}

static struct node *read_scalar(const struct reader *reader, GError **error)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (!check_tag(reader, reader->event.data.scalar.tag, error))
        return NULL;
    if (strlen(text) != reader->event.data.scalar.length) {
        fail_at(error, here(reader), "text cannot hold a NUL character; remove it");
        return NULL;
    }
    if (tag ? g_str_equal(tag, "!") || g_str_equal(tag, YAML_STR_TAG)
            : reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return node_new_text(here(reader), text);
    return node_new_scalar(here(reader), text,
                           g_strv_contains(nulls, text) ? json_null() : scalar_guess(text));
}

static struct node *read_alias(struct reader *reader, int depth, GError **error)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct node *node = g_hash_table_lookup(reader->anchors, name);
    if (!node) {
        fail_at(error, here(reader),
                "no anchor &%s ends before this alias; quote text that starts with *", name);
        return NULL;
    }
    reader->aliased += node->weight;
    if (reader->aliased > LIMIT_ALIAS_BYTES) {
        g_autofree char *limit = text_size(LIMIT_ALIAS_BYTES);
        fail_at(error, here(reader), "aliases expand to more than %s; use fewer of them", limit);
        return NULL;
    }
    return check_depth(reader, depth + node->height, error) ? node_ref(node) : NULL;
}

static struct node *read_list(struct reader *reader, int depth, GError **error)
{
    g_autoptr(node_t) list = node_new_list(here(reader));
    if (!check_tag(reader, reader->event.data.sequence_start.tag, error))
        return NULL;
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&list);
        g_autoptr(node_t) item = read_node(reader, depth + 1, error);
        if (!item)
            break;
        node_append(list, item);
    }
    return NULL;
}

static bool read_member(struct reader *reader, struct node *map, bool in_braces, int depth,
                        GError **error)
{
    g_autoptr(node_t) key = read_node(reader, depth, error);
    if (!key)
        return false;
    if (key->kind != NODE_SCALAR)
        return fail_at(error, key->place, "a key must be text; quote text that starts with { or [");
    const struct member *earlier = node_member(map, key->text);
    if (earlier)
        return fail_at(error, key->place, "duplicate key \"%s\", also on line %d; keep one of them",
                       key->text, earlier->key->place.line);
    g_autoptr(node_t) value = advance(reader, error) ? read_node(reader, depth, error) : NULL;
    if (!value)
        return false;
    /* {note: Hello, world} would otherwise be a short note and a key called "world". */
    if (in_braces && node_is_null(value) && !*value->text)
        return fail_at(error, key->place,
                       "\"%s\" is read as a key with no value; inside {...}, quote text that holds "
                       "a comma, and put a space after each colon",
                       key->text);
    node_set(map, key, value);
    return true;
}

static void add_missing_members(struct node *map, const struct node *from)
{
    FOR_EACH (const struct member *, member, from->members)
        if (!g_str_equal(member->key->text, "<<") && !node_member(map, member->key->text))
            node_set(map, member->key, member->value);
}

/* A map's own keys win over merged ones, and earlier merged maps over later ones. */
static struct node *apply_merge_key(const struct node *map, GError **error)
{
    if (!node_get(map, "<<"))
        return node_ref(map);
    g_autoptr(node_t) merged = node_new_map(map->place);
    g_autoptr(GPtrArray) others = node_one_or_many(node_get(map, "<<"));
    add_missing_members(merged, map);
    FOR_EACH (const struct node *, other, others) {
        if (other->kind != NODE_MAP) {
            fail_at(error, node_member(map, "<<")->key->place,
                    "\"<<\" merges mappings; give it an alias of one, or a list of them");
            return NULL;
        }
        add_missing_members(merged, other);
    }
    return g_steal_pointer(&merged);
}

static struct node *read_map(struct reader *reader, int depth, GError **error)
{
    g_autoptr(node_t) map = node_new_map(here(reader));
    bool in_braces = reader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    if (!check_tag(reader, reader->event.data.mapping_start.tag, error))
        return NULL;
    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return apply_merge_key(map, error);
        if (!read_member(reader, map, in_braces, depth + 1, error))
            break;
    }
    return NULL;
}

static struct node *read_node(struct reader *reader, int depth, GError **error)
{
    const yaml_event_t *event = &reader->event;
    if (!check_depth(reader, depth, error))
        return NULL;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, error);
    g_autofree char *anchor = NULL;
    struct node *node = NULL;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = g_strdup((const char *)event->data.scalar.anchor);
        node = read_scalar(reader, error);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = g_strdup((const char *)event->data.sequence_start.anchor);
        node = read_list(reader, depth, error);
    } else {
        anchor = g_strdup((const char *)event->data.mapping_start.anchor);
        node = read_map(reader, depth, error);
    }
    if (node && anchor)
        g_hash_table_replace(reader->anchors, g_steal_pointer(&anchor), node_ref(node));
    return node;
}

/* Empty documents, as a closing "---" makes, do not count. */
static struct node *read_stream(struct reader *reader, GError **error)
{
    g_autoptr(node_t) root = node_new_scalar(source_place(reader->source, 0), "", json_null());
    while (advance(reader, error)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&root);
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct place start = here(reader);
        g_autoptr(node_t) document = advance(reader, error) ? read_node(reader, 0, error) : NULL;
        if (!document)
            break;
        if (node_is_null(document))
            continue;
        if (!node_is_null(root)) {
            fail_at(error, start, "a second YAML document starts here; give each its own file");
            break;
        }
        node_unref(root);
        root = g_steal_pointer(&document);
    }
    return NULL;
}

struct node *yaml_tree_parse(const struct source *source, GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, node_unref);
    struct reader reader = {.source = source, .anchors = anchors};
    if (!yaml_parser_initialize(&reader.parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source->text->str,
                                 source->text->len);
    struct node *root = read_stream(&reader, error);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

struct node *yaml_tree_load(struct sources *sources, const char *path, const struct place *named_at,
                            GError **error)
{
    const struct source *source = sources_read(sources, path, LIMIT_YAML_BYTES, named_at, error);
    return source ? yaml_tree_parse(source, error) : NULL;
}

bool path_is_yaml(const char *path)
{
    return path_has_extension(path, ".yaml") || path_has_extension(path, ".yml");
}
