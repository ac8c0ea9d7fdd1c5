/* Values are sorted by hash. Numbers that are nearly equal cannot be given the same hash by their
 * digits, so all share one and are sorted by size. The hash has no secret, which keeps messages the
 * same from run to run; values made to collide only use up their own budget. */
#include "match/value_set.h"

#include <stdlib.h>
#include <string.h>

struct entry {
    uint64_t hash;
    const json_t *value;
    size_t index;
};

struct value_set {
    double tolerance;
    size_t count;
    struct entry entries[];
};

/* Spreads each bit of a word over all of the hash. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    hash = (hash + word + 1) * golden_ratio;
    hash = (hash ^ (hash >> 32)) * golden_ratio;
    return hash ^ (hash >> 29);
}

static uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = mix(0, length);
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(sizeof word, length - at));
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t hash_number(const json_t *number)
{
    double real = json_number_value(number);
    if (json_is_integer(number))
        return mix(0, (uint64_t)json_integer_value(number));
    if (value_type(number) == TYPE_INTEGER && real >= -0x1p63 && real < 0x1p63)
        return mix(0, (uint64_t)(int64_t)real);
    return hash_bytes(&real, sizeof real);
}

static uint64_t hash_value(const json_t *value, bool with_numbers)
{
    if (json_is_number(value))
        return with_numbers ? hash_number(value) : 0;
    if (json_is_string(value))
        return hash_bytes(json_string_value(value), json_string_length(value));
    uint64_t hash = mix(UINT32_MAX, json_typeof(value));
    const char *key;
    size_t length;
    size_t index;
    json_t *member;
    /* A sum, since the order of an object's members does not count. */
    json_object_keylen_foreach ((json_t *)value, key, length, member)
        hash += mix(hash_bytes(key, length), mix(0, hash_value(member, with_numbers)));
    json_array_foreach (value, index, member)
        hash = mix(mix(0, hash), hash_value(member, with_numbers));
    return hash;
}

static struct entry entry_of(const json_t *value, size_t index, bool with_inner_numbers)
{
    /* Only a number has the hash 0. */
    uint64_t hash = json_is_number(value) ? 0 : hash_value(value, with_inner_numbers) | 1;
    return (struct entry){hash, value, index};
}

/* 0 if the two may be equal. */
static int entry_order(const struct entry *left, const struct entry *right, double tolerance)
{
    if (left->hash != right->hash)
        return left->hash < right->hash ? -1 : 1;
    return left->hash == 0 ? number_compare(left->value, right->value, tolerance) : 0;
}

static int sort_order(const void *left, const void *right)
{
    return entry_order(left, right, 0);
}

static struct value_set *sorted_set(const json_t *array, double tolerance, bool with_inner_numbers)
{
    size_t count = json_array_size(array);
    struct value_set *set = g_malloc(sizeof *set + count * sizeof set->entries[0]);
    set->tolerance = tolerance;
    set->count = count;
    for (size_t index = 0; index < count; index++)
        set->entries[index] = entry_of(json_array_get(array, index), index, with_inner_numbers);
    qsort(set->entries, count, sizeof set->entries[0], sort_order);
    return set;
}

struct value_set *value_set_new(const json_t *array, double tolerance)
{
    return sorted_set(array, tolerance, tolerance == 0);
}

void value_set_free(struct value_set *set)
{
    g_free(set);
}

/* The entry equal to `wanted` among those from `start` that sort with it, or NULL. */
static const struct entry *find_from(const struct value_set *set, size_t start,
                                     const struct entry *wanted, struct budget *budget)
{
    for (size_t at = start; at < set->count && !budget_is_spent(budget); at++) {
        if (entry_order(&set->entries[at], wanted, set->tolerance) != 0)
            break;
        if (value_equal(set->entries[at].value, wanted->value, set->tolerance, budget))
            return &set->entries[at];
    }
    return NULL;
}

bool value_set_contains(const struct value_set *set, const json_t *value, struct budget *budget)
{
    if (!value || !budget_spend(budget, budget_weight(value)))
        return false;
    struct entry wanted = entry_of(value, 0, set->tolerance == 0);
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (entry_order(&set->entries[middle], &wanted, set->tolerance) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return find_from(set, low, &wanted, budget) != NULL;
}

bool array_has_repeat(const json_t *array, double tolerance, struct budget *budget, size_t pair[2])
{
    size_t count = json_array_size(array);
    if (count < 2 || !budget_spend(budget, budget_weight(array) + count * g_bit_storage(count)))
        return false;
    g_autofree struct value_set *set = sorted_set(array, tolerance, true);
    for (size_t at = 0; at < count; at++) {
        const struct entry *repeat = find_from(set, at + 1, &set->entries[at], budget);
        if (repeat) {
            pair[0] = MIN(set->entries[at].index, repeat->index);
            pair[1] = MAX(set->entries[at].index, repeat->index);
            return true;
        }
    }
    return false;
}
