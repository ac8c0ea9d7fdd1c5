#include "match/budget.h"

#include "base/limits.h"

struct budget budget_for(const json_t *value)
{
    return (struct budget){.steps = LIMIT_SCHEMA_STEPS, .unweighed = value};
}

size_t budget_weight(const json_t *value)
{
    size_t weight = 1 + json_string_length(value) / BYTES_PER_STEP;
    const char *key;
    size_t length;
    size_t index;
    json_t *member;
    json_object_keylen_foreach ((json_t *)value, key, length, member)
        weight += length / BYTES_PER_STEP + budget_weight(member);
    json_array_foreach (value, index, member)
        weight += budget_weight(member);
    return weight;
}

bool budget_extend(struct budget *budget)
{
    if (budget->unweighed) {
        int64_t earned = (int64_t)budget_weight(budget->unweighed) * LIMIT_SCHEMA_STEPS_PER_PART;
        budget->steps += MIN(earned, LIMIT_SCHEMA_STEPS_IN_ALL - LIMIT_SCHEMA_STEPS);
        budget->unweighed = NULL;
    }
    return !budget_is_spent(budget);
}
