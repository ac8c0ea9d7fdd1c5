/* A value that knows where it was written. Nodes are counted, and shared once they are built. */
#pragma once

#include "base/json.h"
#include "scenario/source.h"

enum node_kind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

struct member {
    struct node *key; /* a scalar */
    struct node *value;
};

struct node {
    enum node_kind kind;
    struct place place;
    int height;     /* levels of nesting beneath it */
    int64_t weight; /* about its bytes, with every shared node counted each time */
    bool from_case; /* a case's value was filled in, here or beneath */

    char *text;    /* a scalar as it was spelt: "1.10" */
    json_t *value; /* a scalar as it reads: 1.1 */
    bool untyped;  /* a CSV cell, whose `value` is only a guess */
    /* For a scalar that is `from_case`: its text, with the case's values escaped for a regex. */
    char *as_pattern;

    GPtrArray *items;   /* a list's nodes */
    GPtrArray *members; /* a map's struct member, in order */
    GHashTable *index;  /* a large map's members by key */
};

struct node *node_ref(const struct node *node);
void node_unref(void *node);
typedef struct node node_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(node_t, node_unref)

/* Takes `value`. */
struct node *node_new_scalar(struct place place, const char *text, json_t *value);
struct node *node_new_text(struct place place, const char *text);
struct node *node_new_list(struct place place);
struct node *node_new_map(struct place place);

/* Every node of the result is at `place`. */
struct node *node_from_json(struct place place, json_t *value);

/* Each adds references of its own. node_set() replaces a member in its position. */
void node_append(struct node *list, const struct node *item);
void node_set(struct node *map, const struct node *key, const struct node *value);

/* NULL unless `map` is a map that has the key. */
const struct member *node_member(const struct node *map, const char *key);
const struct node *node_get(const struct node *map, const char *key);

bool node_is(const struct node *node, enum node_kind kind);
bool node_is_null(const struct node *node);

/* For what may be one thing or a list of them: a new array of borrowed nodes, empty for NULL. */
GPtrArray *node_one_or_many(const struct node *node);

json_t *node_json(const struct node *node);

/* The place of the member or item that a JSON Pointer names, or of the nearest one that exists. */
struct place node_place_of(const struct node *node, const char *pointer);

/* The place of one byte of a scalar's text. */
struct place node_place_within(const struct node *scalar, size_t offset);

/* The number or boolean that unquoted text spells, or else the text. Whatever a number would not
 * keep (007, +1555, 0x1F, 1_000, more digits than 64 bits hold) stays text. */
json_t *scalar_guess(const char *text);
