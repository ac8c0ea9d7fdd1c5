#include "scenario/node.h"

#include <math.h>
#include <string.h>

enum {
    NODE_WEIGHT = 16,
    /* Up to here, a search through the members is quicker than a hash table. */
    SMALL_MAP = 12,
};

static void node_clear(void *pointer)
{
    struct node *node = pointer;
    g_free(node->text);
    g_free(node->as_pattern);
    json_decref(node->value);
    g_clear_pointer(&node->index, g_hash_table_unref);
    g_clear_pointer(&node->items, g_ptr_array_unref);
    g_clear_pointer(&node->members, g_ptr_array_unref);
}

struct node *node_ref(const struct node *node)
{
    return g_rc_box_acquire((struct node *)node);
}

void node_unref(void *node)
{
    g_rc_box_release_full(node, node_clear);
}

static void member_free(void *pointer)
{
    struct member *member = pointer;
    node_unref(member->key);
    node_unref(member->value);
    g_free(member);
}

static struct node *node_new(enum node_kind kind, struct place place)
{
    struct node *node = g_rc_box_new0(struct node);
    node->kind = kind;
    node->place = place;
    node->weight = NODE_WEIGHT;
    return node;
}

struct node *node_new_scalar(struct place place, const char *text, json_t *value)
{
    struct node *node = node_new(NODE_SCALAR, place);
    node->text = g_strdup(text);
    node->value = value;
    node->weight += (int64_t)strlen(text);
    return node;
}

struct node *node_new_text(struct place place, const char *text)
{
    return node_new_scalar(place, text, json_string_nocheck(text));
}

struct node *node_new_list(struct place place)
{
    struct node *node = node_new(NODE_LIST, place);
    node->items = g_ptr_array_new_with_free_func(node_unref);
    return node;
}

struct node *node_new_map(struct place place)
{
    struct node *node = node_new(NODE_MAP, place);
    node->members = g_ptr_array_new_with_free_func(member_free);
    return node;
}

struct node *node_from_json(struct place place, json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value)) {
        g_autofree char *text = json_plain_text(value);
        return node_new_scalar(place, text, json_incref(value));
    }
    struct node *node = json_is_object(value) ? node_new_map(place) : node_new_list(place);
    const char *name;
    size_t index;
    json_t *inner;
    json_object_foreach (value, name, inner) {
        g_autoptr(node_t) key = node_new_text(place, name);
        g_autoptr(node_t) member = node_from_json(place, inner);
        node_set(node, key, member);
    }
    json_array_foreach (value, index, inner) {
        g_autoptr(node_t) item = node_from_json(place, inner);
        node_append(node, item);
    }
    return node;
}

static struct node *adopt(struct node *parent, const struct node *child)
{
    parent->height = MAX(parent->height, child->height + 1);
    parent->weight += child->weight;
    parent->from_case |= child->from_case;
    return node_ref(child);
}

void node_append(struct node *list, const struct node *item)
{
    g_ptr_array_add(list->items, adopt(list, item));
}

static void index_new_members(struct node *map)
{
    if (!map->index)
        map->index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint at = g_hash_table_size(map->index); at < map->members->len; at++) {
        struct member *member = map->members->pdata[at];
        g_hash_table_insert(map->index, member->key->text, member);
    }
}

void node_set(struct node *map, const struct node *key, const struct node *value)
{
    struct member *member = (struct member *)node_member(map, key->text);
    struct node *adopted = adopt(map, value);
    if (member) {
        node_unref(member->value);
        member->value = adopted;
        return;
    }
    member = g_new(struct member, 1);
    *member = (struct member){adopt(map, key), adopted};
    g_ptr_array_add(map->members, member);
    if (map->members->len > SMALL_MAP)
        index_new_members(map);
}

const struct member *node_member(const struct node *map, const char *key)
{
    if (!node_is(map, NODE_MAP))
        return NULL;
    if (map->index)
        return g_hash_table_lookup(map->index, key);
    FOR_EACH (const struct member *, member, map->members)
        if (g_str_equal(member->key->text, key))
            return member;
    return NULL;
}

const struct node *node_get(const struct node *map, const char *key)
{
    const struct member *member = node_member(map, key);
    return member ? member->value : NULL;
}

bool node_is(const struct node *node, enum node_kind kind)
{
    return node && node->kind == kind;
}

bool node_is_null(const struct node *node)
{
    return node && json_is_null(node->value);
}

GPtrArray *node_one_or_many(const struct node *node)
{
    if (node_is(node, NODE_LIST))
        return g_ptr_array_ref(node->items);
    GPtrArray *nodes = g_ptr_array_new();
    if (node)
        g_ptr_array_add(nodes, (void *)node);
    return nodes;
}

json_t *node_json(const struct node *node)
{
    if (node->kind == NODE_SCALAR)
        return json_incref(node->value);
    if (node->kind == NODE_LIST) {
        json_t *array = json_array();
        FOR_EACH (const struct node *, item, node->items)
            json_array_append_new(array, node_json(item));
        return array;
    }
    json_t *object = json_object();
    FOR_EACH (const struct member *, member, node->members)
        json_object_set_new_nocheck(object, member->key->text, node_json(member->value));
    return object;
}

struct place node_place_of(const struct node *node, const char *pointer)
{
    struct place place = node->place;
    g_auto(GStrv) tokens = g_strsplit(pointer && *pointer ? pointer + 1 : "", "/", -1);
    for (char **token = tokens; *token; token++) {
        g_autoptr(GString) name = g_string_new(*token);
        g_string_replace(name, "~1", "/", 0);
        g_string_replace(name, "~0", "~", 0);
        const struct member *member = node_member(node, name->str);
        guint64 index = 0;
        if (member) {
            node = member->value;
            place = member->key->place;
        } else if (node->kind == NODE_LIST && node->items->len > 0 &&
                   g_ascii_string_to_unsigned(*token, 10, 0, node->items->len - 1, &index, NULL)) {
            node = node->items->pdata[index];
            place = node->place;
        } else {
            break;
        }
    }
    return place;
}

static const char *find_place(struct place wanted)
{
    const char *at = wanted.source->text->str;
    struct place place = {wanted.source, 1, 1};
    for (; *at && (place.line < wanted.line || place.column < wanted.column); at++)
        place = place_after(place, at, 1);
    return at;
}

/* YAML folds, indents and quotes a scalar, but keeps its other characters in order, so the text is
 * followed through the file one visible character at a time. */
struct place node_place_within(const struct node *scalar, size_t offset)
{
    const char *start = find_place(scalar->place);
    const char *at = start;
    if (*at == '|' || *at == '>')
        at += strcspn(at, "\r\n");
    for (size_t index = 0; index <= offset && scalar->text[index]; index++) {
        char wanted = scalar->text[index];
        if (g_ascii_isspace(wanted))
            continue;
        while (*at && *at != wanted && strchr(" \t\r\n\"'\\", *at))
            at++;
        if (*at != wanted)
            break;
        if (index == offset)
            return place_after(scalar->place, start, (size_t)(at - start));
        at++;
    }
    return scalar->place;
}

static json_t *guess_number(const char *text)
{
    const char *digits = text + (*text == '-');
    size_t length = strlen(digits);
    bool starts_well = g_ascii_isdigit(digits[0]) ? digits[0] != '0' || !g_ascii_isdigit(digits[1])
                                                  : digits[0] == '.';
    if (!starts_well || strspn(digits, "0123456789.eE+-") != length)
        return NULL;
    gint64 integer = 0;
    if (strspn(digits, "0123456789") == length)
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, NULL)
                   ? json_integer(integer)
                   : NULL;
    char *end = NULL;
    double real = g_ascii_strtod(text, &end);
    return *end || !isfinite(real) ? NULL : json_real(real);
}

json_t *scalar_guess(const char *text)
{
    static const char *const yes[] = {"true", "True", "TRUE", NULL};
    static const char *const no[] = {"false", "False", "FALSE", NULL};
    json_t *number = guess_number(text);
    if (number)
        return number;
    if (g_strv_contains(yes, text) || g_strv_contains(no, text))
        return json_boolean(g_strv_contains(yes, text));
    return json_string_nocheck(text);
}
