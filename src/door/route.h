/* From a request at a mocked host to the call of a tool that it stands for. No I/O. */
#pragma once

#include "scenario/scenario.h"

struct route_match {
    const struct tool *tool; /* NULL if no tool's route fits */
    /* Path, query, headers and body together, converted to their declared types where they can be.
     * What cannot be converted stays as it came, for validation to refuse. */
    json_t *args;
    /* Set if the route fits but the arguments cannot be read for sure (bad JSON, two different
     * values for one argument): the call is refused with this. `args` is then the request's text,
     * unless they could be read all the same. */
    char *problem;
    char *idempotency_key; /* or NULL */
    json_t *selection;     /* for GraphQL, what route_reply() needs; else NULL */
};

/* A new array of struct route_match that frees them. It is empty if no route fits. It has several
 * only for a GraphQL operation with several root fields, in their order; one that no tool answers
 * then has no `tool`, and a `problem`, as has the one match of a document that cannot be run. A
 * match with neither, such as `__typename`, needs no call: route_reply() ignores its result. */
GPtrArray *route_match(const struct world *world, const struct web_request *request);

/* The body of the reply to a request with these matches, as a new value. `results` holds each
 * call's result, and `failed` whether it failed. For REST it is the one result. GraphQL's has
 * `data`, cut to the selected fields, and `errors`. */
json_t *route_reply(const GPtrArray *matches, const json_t *results, const bool *failed);
