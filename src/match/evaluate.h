/* Applies a compiled schema to a value, in three-valued logic. For a plain schema the only source
 * of MATCH_UNDECIDED is a ceiling; a matcher adds bounds on values of the wrong type. */
#pragma once

#include "match/tree.h"

/* The way from the top of the value to a part of it. */
struct place {
    const struct place *parent;
    const char *name; /* NULL for an item */
    size_t length;    /* of the name, or the item's index */
};

/* `value` and `place` may be NULL. *reason (optional) is set unless the result is MATCH_YES. */
enum match evaluate_schema(const struct schema *schema, const json_t *value,
                           const struct place *place, char **reason);

/* ---- For the files that evaluate keywords ---- */

/* The resources entered on the way to a node, innermost first: what $dynamicRef searches. */
struct scope {
    const struct scope *outer;
    const struct resource *resource;
};

struct evaluation {
    const struct schema *schema;
    struct budget budget;
    const struct scope *scope;
    int depth;
    /* Only a result below this is worth a reason: MATCH_NO while none is wanted, MATCH_YES until
     * one is found, and from then on the result that `reason` explains. */
    enum match explain_below;
    char *reason;
    int alternatives_open; /* how many anyOf or oneOf are being explained */
};

/* One node applied to one value. */
struct visit {
    struct evaluation *evaluation;
    const struct node *node;
    const json_t *value; /* NULL if absent */
    const struct place *place;
    /* For each member or item, an enum match: has a keyword evaluated it? NULL unless an
     * unevaluatedItems or unevaluatedProperties will ask. */
    uint8_t *marks;
};

static inline enum match match_and(enum match left, enum match right)
{
    return MIN(left, right);
}

static inline enum match match_or(enum match left, enum match right)
{
    return MAX(left, right);
}

static inline enum match match_not(enum match result)
{
    return (enum match)(MATCH_YES - result);
}

/* Adds one more condition to *result. False once no further one can change it. */
static inline bool conjoin(const struct visit *visit, enum match *result, enum match next)
{
    bool spent = budget_is_spent(&visit->evaluation->budget);
    *result = match_and(*result, spent ? match_and(next, MATCH_UNDECIDED) : next);
    return *result != MATCH_NO && !spent;
}

static inline void mark(const struct visit *visit, size_t position, enum match evaluated)
{
    if (visit->marks)
        visit->marks[position] = match_or(visit->marks[position], evaluated);
}

/* evaluate.c. Applies a subschema to the visit's own value, or to a part of it. A quiet one gives
 * no reason, for keywords that may hold although a subschema does not. */
enum match apply_here(const struct visit *visit, const struct node *node);
enum match apply_quietly(const struct visit *visit, const struct node *node);
enum match apply_to_part(const struct visit *visit, const struct node *node, const json_t *part,
                         struct place place);
enum match apply_to_part_quietly(const struct visit *visit, const struct node *node,
                                 const json_t *part);
/* Applies an unevaluated keyword's schema to the part at `position`, if it is due. */
enum match apply_to_unevaluated(const struct visit *visit, const struct node *node,
                                const json_t *part, struct place place, size_t position);
/* For when it cannot be known which parts a subschema would have evaluated. */
void mark_all_undecided(const struct visit *visit);

/* reason.c */
static inline bool wants_reason(const struct visit *visit, enum match result)
{
    return result < visit->evaluation->explain_below;
}
void set_reason(const struct visit *visit, enum match result, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* These return `result`. */
enum match report_type(const struct visit *visit, enum match result, unsigned types);
enum match report_alternatives(const struct visit *visit, enum match result,
                               const struct rule *rule);
enum match report_unknown_property(const struct visit *visit, const struct place *member);

/* Yields `result`, a plain variable or constant. The message is only built if it is wanted. */
#define REPORT(visit, result, ...) \
    (wants_reason(visit, result) ? set_reason(visit, result, __VA_ARGS__) : (void)0, (result))

/* Each applies one rule to a value of the type that it bounds. */
typedef enum match check_function(const struct visit *visit, const struct rule *rule);

/* check_value.c */
check_function check_type, check_const, check_enum, check_range, check_multiple, check_size,
    check_pattern;
/* check_array.c */
check_function check_prefix_items, check_items, check_contains, check_unique_items,
    check_unevaluated_items;
/* check_object.c */
check_function check_properties, check_pattern_properties, check_additional_properties,
    check_required, check_property_names, check_dependencies, check_unevaluated_properties;
/* check_logic.c */
check_function check_reference, check_all_of, check_any_of, check_one_of, check_not, check_if;
