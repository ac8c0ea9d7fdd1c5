/* Paths, and the templates such as "/orders/{id}.json" that they may fit. */
#pragma once

#include "base/json.h"

/* The decoded segments (GString) of a request's target. A final "/" adds none. */
GPtrArray *path_segments(const char *target);

/* If `captures` is not NULL, each {NAME} appends its text to the array of that name in it, or null
 * for what is not UTF-8. */
bool template_fits(const char *template, const GPtrArray *segments, json_t *captures);

/* For two templates that fit one path: positive if `left` is the more literal at the first segment
 * where they differ, negative if `right` is. */
int template_compare(const char *left, const char *right);
