/* An OpenAPI document, its references, and notes on what of it is not used. */
#pragma once

#include "base/json.h"

struct spec {
    json_t *root;
    json_t *notes;     /* see starter.h */
    const char *place; /* what is being read, such as "GET /pets" */
    GPtrArray *trail;  /* json_t: the schemas that references have led into, outermost first */
    int parts;         /* what is left of LIMIT_OPENAPI_PARTS; see spec_bounded() */
};

/* The document, if it is OpenAPI 3 and has paths. */
json_t *spec_read(const char *path, GError **error);

void spec_note(struct spec *spec, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `value`, or what its $ref leads to. NULL, with a note, if that is not in this file. */
json_t *spec_resolve(struct spec *spec, json_t *value);

/* The media type of a body's `content` that is easiest to use, or NULL. */
const char *spec_media_type(json_t *content);
bool media_is_json(const char *type);

/* A new shallow copy of a schema with its $ref and allOf merged in. Adds to the trail, which the
 * caller cuts back when it is done with all that is inside. A schema that is on the trail already
 * gives only its type, and sets *recurs. */
json_t *spec_flatten(struct spec *spec, json_t *schema, bool *recurs);

/* The new value that `make` gives for the greatest depth at which it has parts left. It takes one
 * from `parts` for each, and should give up quickly when they run out. */
json_t *spec_bounded(struct spec *spec, json_t *schema,
                     json_t *(*make)(struct spec *spec, json_t *schema, int depth));

/* Whether a value can be written into a scenario, however far down, and read back the same. */
bool value_is_writable(json_t *value);

bool list_has_text(const json_t *list, const char *text);
