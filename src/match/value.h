/* JSON values as JSON Schema sees them: 1 and 1.0 are the same integer. A `tolerance` is how far
 * apart two numbers may be and still be equal. */
#pragma once

#include "match/budget.h"

/* Bits, so that a set of types is one number. */
enum {
    TYPE_STRING = 1 << 0,
    TYPE_INTEGER = 1 << 1,
    TYPE_FRACTION = 1 << 2,
    TYPE_BOOLEAN = 1 << 3,
    TYPE_ARRAY = 1 << 4,
    TYPE_OBJECT = 1 << 5,
    TYPE_NULL = 1 << 6,
    TYPE_NUMBER = TYPE_INTEGER | TYPE_FRACTION,
    TYPE_ANY = (1 << 7) - 1,
};

/* 0 for NULL, the absent value. */
unsigned value_type(const json_t *value);

/* The types that a name such as "number", or a list of them, stands for. Unknown names add none. */
unsigned types_named(const json_t *names);

/* A new phrase such as "a string or null". */
char *types_phrase(unsigned types);

/* Negative, zero or positive. Exact for every integer and real. */
int number_compare(const json_t *left, const json_t *right, double tolerance);

/* Judges the decimals that were written, not their binary neighbours: 49.95 is a multiple of 0.01.
 */
bool number_is_multiple(const json_t *value, const json_t *divisor, double tolerance);

/* False if either is absent, or if the budget runs out. */
bool value_equal(const json_t *left, const json_t *right, double tolerance, struct budget *budget);
