/* One operation of an OpenAPI document, and the parts of a tool that are made from it. */
#pragma once

#include "starter/spec.h"

struct operation {
    struct spec *spec;
    const char *method; /* in upper case */
    const char *path;   /* as the document has it */
    json_t *item;       /* the path's object */
    json_t *fields;     /* its own */
};

struct tool_input {
    json_t *schema;  /* of all the arguments: `properties`, `required`, `additionalProperties` */
    json_t *path;    /* each {NAME} of the path, to its argument */
    json_t *headers; /* each header, to its argument */
    json_t *idempotency; /* a header's name, or NULL */
};

struct tool_input input_of(const struct operation *operation);
void input_clear(struct tool_input *input);
typedef struct tool_input tool_input_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tool_input_t, input_clear)

/* A new "METHOD URL" with each {NAME} renamed as `names` says, or NULL if the path is malformed. */
char *route_of(const struct operation *operation, const json_t *names);

/* A new mock that gives the operation's first reply of success. */
json_t *mock_of(const struct operation *operation, const struct tool_input *input);

/* A new name of letters, digits, "_" and "-" that is like `wanted`, and is no key of `taken`. */
char *name_unused(const char *wanted, const json_t *taken);
