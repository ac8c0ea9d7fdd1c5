/* Queries and form bodies: names with texts. What is wrong in one is an ERROR_INPUT. */
#pragma once

#include "base/json.h"
#include "base/span.h"

/* Appends `text` with each %XX decoded. A "%" that starts no escape stands for itself. */
void percent_decode(GString *out, struct span text);

/* Each returns a new object that maps every name to the array of its texts, in their order. Under
 * a name with "[]" the order between names matters too, so each "[]" is given its number here:
 * `a[]=x&a[]=y` reads as `a[0]=x&a[1]=y`. A name that is a key of `whole` is left as it is. */
json_t *form_parse(struct span encoded, const json_t *whole, GError **error);
json_t *form_parse_multipart(struct span body, const char *content_type, const json_t *whole,
                             GError **error);

/* The same fields as a new tree of objects, whose leaves are those arrays: "a[b]" is b within a. */
json_t *form_nest(json_t *fields, const json_t *whole, GError **error);
