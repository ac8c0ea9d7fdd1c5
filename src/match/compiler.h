/* What the files that compile a schema share. Each function that fails has set the error. */
#pragma once

#include "match/tree.h"

struct compiler {
    struct schema *schema;
    bool strict;
    unsigned default_dialect;
    GHashTable *resources; /* absolute URI to resource */
    int depth;
    char **where;
    GError **error;
};

/* The place of a fault: a schema object, and optionally a keyword in it and a member of that. */
struct fault {
    const json_t *object;
    const char *keyword;
    const char *member;
};

/* fault.c. Returns false. */
bool compiler_fail(struct compiler *compiler, struct fault fault, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool compiler_fail_unknown(struct compiler *compiler, const struct node *node, const char *name,
                           size_t length);

/* compile.c. The node for `source`, a schema inside `resource`. */
struct node *compile_node(struct compiler *compiler, json_t *source, struct resource *resource);
void node_free(struct node *node);

/* reference.c */
struct node *compile_document(struct compiler *compiler, json_t *document, const char *uri);
/* Acts on a node's $id, $schema and anchors. */
bool identify_node(struct compiler *compiler, struct node *node);
/* Gives each reference its target, compiling what they name. */
bool resolve_references(struct compiler *compiler);
void resource_free(struct resource *resource);

/* accident.c. Refuses a matcher that would hold, or never hold, whatever its author meant. */
bool refuse_accidents(struct compiler *compiler);
/* The types that a rule speaks of, without those of its subschemas. 0 if it names none. */
unsigned rule_types(const struct rule *rule);
