#include "match/value.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every integer and every real exactly");

static const struct {
    const char *name;
    const char *phrase;
    unsigned types;
} type_names[] = {
    {"string", "a string", TYPE_STRING},
    {"number", "a number", TYPE_NUMBER},
    {"integer", "an integer", TYPE_INTEGER},
    {"boolean", "a boolean", TYPE_BOOLEAN},
    {"array", "an array", TYPE_ARRAY},
    {"object", "an object", TYPE_OBJECT},
    {"null", "null", TYPE_NULL},
};

unsigned value_type(const json_t *value)
{
    if (!value)
        return 0;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return TYPE_OBJECT;
    case JSON_ARRAY:
        return TYPE_ARRAY;
    case JSON_STRING:
        return TYPE_STRING;
    case JSON_INTEGER:
        return TYPE_INTEGER;
    case JSON_REAL:
        return trunc(json_real_value(value)) == json_real_value(value) ? TYPE_INTEGER
                                                                       : TYPE_FRACTION;
    case JSON_NULL:
        return TYPE_NULL;
    default:
        return TYPE_BOOLEAN;
    }
}

unsigned types_named(const json_t *names)
{
    unsigned types = 0;
    for (size_t index = 0; index < json_array_size(names); index++)
        types |= types_named(json_array_get(names, index));
    for (size_t index = 0; index < G_N_ELEMENTS(type_names); index++)
        if (json_is_text(names, type_names[index].name))
            types |= type_names[index].types;
    return types;
}

char *types_phrase(unsigned types)
{
    GString *phrase = g_string_new(NULL);
    if (types & TYPE_FRACTION)
        types |= TYPE_NUMBER;
    for (size_t index = 0; index < G_N_ELEMENTS(type_names); index++) {
        if ((types & type_names[index].types) != type_names[index].types)
            continue;
        types &= ~type_names[index].types;
        if (phrase->len > 0)
            g_string_append(phrase, types ? ", " : " or ");
        g_string_append(phrase, type_names[index].phrase);
    }
    return g_string_free(phrase, FALSE);
}

static long double exact_number(const json_t *number)
{
    if (json_is_integer(number))
        return (long double)json_integer_value(number);
    return json_real_value(number);
}

int number_compare(const json_t *left, const json_t *right, double tolerance)
{
    long double difference = exact_number(left) - exact_number(right);
    return (difference > tolerance) - (difference < -tolerance);
}

/* A magnitude of digits * 10^exponent, where `digits` does not end in 0 unless it is 0. */
struct decimal {
    uint64_t digits;
    int exponent;
};

static struct decimal decimal_of_real(const json_t *real)
{
    g_autofree char *text = json_text(real);
    struct decimal decimal = {0};
    bool in_fraction = false;
    const char *at = text;
    for (; *at && *at != 'e'; at++) {
        in_fraction |= *at == '.';
        if (g_ascii_isdigit(*at)) {
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
            decimal.exponent -= in_fraction;
        }
    }
    if (*at)
        decimal.exponent += (int)g_ascii_strtoll(at + 1, NULL, 10);
    return decimal;
}

static struct decimal decimal_of(const json_t *number)
{
    struct decimal decimal = json_is_real(number)
                                 ? decimal_of_real(number)
                                 : (struct decimal){(uint64_t)fabsl(exact_number(number)), 0};
    for (; decimal.digits != 0 && decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

static bool decimal_divides(struct decimal divisor, struct decimal value)
{
    if (value.digits == 0)
        return true;
    /* Each power of ten that the value has to spare cancels one 2 and one 5 of the divisor. */
    int spare = value.exponent - divisor.exponent;
    for (int twos = 0; twos < spare && divisor.digits % 2 == 0; twos++)
        divisor.digits /= 2;
    for (int fives = 0; fives < spare && divisor.digits % 5 == 0; fives++)
        divisor.digits /= 5;
    return spare >= 0 && divisor.digits != 0 && value.digits % divisor.digits == 0;
}

bool number_is_multiple(const json_t *value, const json_t *divisor, double tolerance)
{
    /* Every number is close to a multiple of a divisor that is as small as the tolerance. */
    bool coarse = tolerance > 0 && exact_number(divisor) > 100 * tolerance;
    if (coarse && fabsl(remainderl(exact_number(value), exact_number(divisor))) <= tolerance)
        return true;
    return decimal_divides(decimal_of(divisor), decimal_of(value));
}

static bool members_equal(const json_t *left, const json_t *right, double tolerance,
                          struct budget *budget)
{
    if (json_object_size(left) != json_object_size(right) ||
        json_array_size(left) != json_array_size(right))
        return false;
    const char *key;
    size_t length;
    size_t index;
    json_t *member;
    json_object_keylen_foreach ((json_t *)left, key, length, member)
        if (!value_equal(member, json_object_getn(right, key, length), tolerance, budget))
            return false;
    json_array_foreach (left, index, member)
        if (!value_equal(member, json_array_get(right, index), tolerance, budget))
            return false;
    return true;
}

bool value_equal(const json_t *left, const json_t *right, double tolerance, struct budget *budget)
{
    if (!left || !right || !budget_spend(budget, 1))
        return false;
    if (json_is_number(left) && json_is_number(right))
        return number_compare(left, right, tolerance) == 0;
    if (json_typeof(left) != json_typeof(right))
        return false;
    if (!json_is_string(left))
        return members_equal(left, right, tolerance, budget);
    size_t length = json_string_length(left);
    return length == json_string_length(right) && budget_spend(budget, length / BYTES_PER_STEP) &&
           memcmp(json_string_value(left), json_string_value(right), length) == 0;
}
