/* A compiled schema. It borrows names and values from its documents, and never changes once made.
 */
#pragma once

#include "match/keyword.h"
#include "match/pattern.h"
#include "match/value_set.h"

/* How far apart two numbers may be for a matcher to call them equal. */
#define MATCHER_TOLERANCE 1e-9

/* A schema with a URI of its own, against which the references inside it are resolved. */
struct resource {
    char *uri;
    unsigned dialect;
    json_t *source;
    GHashTable *nodes;           /* json_t * to the node compiled from it */
    GHashTable *anchors;         /* name to node */
    GHashTable *dynamic_anchors; /* name to node */
};

/* One member or item of a keyword's value, its only subschema, or the target of a reference. */
struct branch {
    const char *name; /* NULL unless it is a member */
    size_t length;
    json_t *source;
    struct node *node;       /* NULL if `source` is a list of names */
    struct pattern *pattern; /* the name, in patternProperties */
};

/* One keyword with its value. */
struct rule {
    const struct keyword *keyword;
    json_t *source;
    struct branch *branches;
    size_t branch_count;
    unsigned types;          /* type */
    size_t count;            /* minLength and its kin */
    struct value_set *set;   /* enum */
    struct pattern *pattern; /* pattern */
    json_t *positions;       /* properties: each name's index among the branches */
    char *dynamic_anchor;    /* $dynamicRef, if the dynamic scope may change its target */
    unsigned meta_dialect;   /* a reference to an official meta-schema, which has no branch */
};

/* One schema or subschema. */
struct node {
    json_t *source; /* an object or a boolean */
    struct resource *resource;
    struct rule *rules; /* in the order of their ids */
    size_t rule_count;
    uint64_t keywords; /* a bit for each id among the rules */
};

struct schema {
    const struct node *root;
    bool is_matcher;
    double tolerance;
    json_t *document;
    json_t *documents;
    GPtrArray *nodes;
    GPtrArray *resources;
};

_Static_assert(KEYWORD_NOTE < 64, "each keyword needs a bit in a node");

static inline bool node_has(const struct node *node, enum keyword_id id)
{
    return (node->keywords >> id) & 1;
}

/* NULL if the node has no such keyword. */
static inline const struct rule *node_rule(const struct node *node, enum keyword_id id)
{
    for (size_t index = 0; node_has(node, id) && index < node->rule_count; index++)
        if (node->rules[index].keyword->id == id)
            return &node->rules[index];
    return NULL;
}

/* The one subschema of a keyword, or the target of a reference. NULL if there is none. */
static inline const struct node *node_child(const struct node *node, enum keyword_id id)
{
    const struct rule *rule = node_rule(node, id);
    return rule && rule->branch_count > 0 ? rule->branches[0].node : NULL;
}

/* As schema_compile(), for a matcher. `document` is an object. */
struct schema *matcher_schema_compile(json_t *document, char **where, GError **error);
