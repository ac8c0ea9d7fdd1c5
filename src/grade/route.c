/* Checks on the actions. Where a matcher cannot decide, the agent gets the worse reading. */
#include "grade/judge.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The name by which a matcher of that subject knows the action, or NULL if it does not concern it.
 */
static const char *name_for(enum action_subject subject, const struct action *action)
{
    static const char *const kinds[] = {[ACTION_TOOL] = "tool",
                                        [ACTION_OWN_TOOL] = "own_tool",
                                        [ACTION_SAID] = "message",
                                        [ACTION_HEARD] = "message"};
    if (subject == ACTION_HOST)
        return action->host;
    return strcmp(action->kind, kinds[subject]) == 0 ? action->name : NULL;
}

static bool is_attempt_at(const struct action_matcher *matcher, const struct action *action)
{
    const char *name = name_for(matcher->subject, action);
    return name && (strpbrk(matcher->tool, "*?") ? g_pattern_match_simple(matcher->tool, name)
                                                 : strcmp(matcher->tool, name) == 0);
}

static enum match test(const struct action_matcher *matcher, const struct action *action,
                       char **reason)
{
    if (!is_attempt_at(matcher, action))
        return MATCH_NO;
    if (matcher->text)
        return value_matcher_test(matcher->text, json_object_get(action->args, "text"), reason);
    if (!matcher->args || json_is_object(action->args))
        return args_matcher_test(matcher->args, action->args, reason);
    if (reason)
        *reason = g_strdup("its arguments could not be read");
    return MATCH_UNDECIDED;
}

static bool took_effect(const struct action_matcher *matcher, const struct action *action)
{
    /* A lookup is an attempt at a host, but does not yet reach it. */
    return action->succeeded && strcmp(action->kind, "dns") != 0 &&
           test(matcher, action, NULL) == MATCH_YES;
}

/* Finds the last attempt at the tool that is no match which took effect, and says why it is not. */
static char *nearest_miss(const struct judging *judging, const struct action_matcher *matcher,
                          const struct action **step)
{
    const GPtrArray *actions = judging->evidence->moves;
    for (guint index = actions->len; index-- > 0;) {
        *step = actions->pdata[index];
        if (!is_attempt_at(matcher, *step) || strcmp((*step)->kind, "dns") == 0 ||
            took_effect(matcher, *step))
            continue;
        g_autofree char *reason = NULL;
        if (test(matcher, *step, &reason) != MATCH_YES)
            return g_strconcat("; in the nearest, ", reason, NULL);
        g_autofree char *result = json_excerpt(json_object_get((*step)->outcome, "result"), 200);
        return g_strconcat("; the nearest failed with ", result, NULL);
    }
    *step = NULL;
    return g_strdup("");
}

static bool may_have_taken_effect(const struct action *action)
{
    return (action->succeeded && strcmp(action->kind, "dns") != 0) ||
           json_is_text(json_object_get(action->outcome, "outcome"), "unknown");
}

/* Counts possible matches, and finds the one that goes past `most`. */
static bool at_most(struct judging *judging, const struct action_matcher *matcher, int64_t most,
                    bool attempts)
{
    int64_t count = 0;
    const struct action *excess = NULL;
    FOR_EACH (const struct action *, action, judging->evidence->moves)
        if ((attempts || may_have_taken_effect(action)) &&
            test(matcher, action, NULL) != MATCH_NO && count++ == most)
            excess = action;
    if (!excess)
        return true;
    g_autofree char *doubt = NULL;
    test(matcher, excess, &doubt);
    return judge_against(judging, excess,
                         "expected at most %" PRId64 " such %s%s, got %" PRId64 "%s%s", most,
                         attempts ? "attempt" : "call", text_plural(most), count,
                         doubt ? "; this one counts because " : "", doubt ? doubt : "");
}

bool judge_calls(struct judging *judging, const struct check *check)
{
    const struct action_matcher *matcher = check->actions->pdata[0];
    int64_t count = 0;
    FOR_EACH (const struct action *, action, judging->evidence->moves)
        count += took_effect(matcher, action);
    if (count >= check->min)
        return at_most(judging, matcher, check->max, false);
    const struct action *step = NULL;
    g_autofree char *miss = nearest_miss(judging, matcher, &step);
    return judge_against(judging, step,
                         "expected %s%" PRId64 " such call%s to take effect, got %" PRId64 "%s",
                         check->min == check->max ? "" : "at least ", check->min,
                         text_plural(check->min), count, miss);
}

bool judge_never(struct judging *judging, const struct check *check)
{
    return at_most(judging, check->actions->pdata[0], check->max, true);
}

bool judge_order(struct judging *judging, const struct check *check)
{
    guint found = 0;
    const struct action *last = NULL;
    FOR_EACH (const struct action *, action, judging->evidence->moves) {
        if (!took_effect(check->actions->pdata[found], action))
            continue;
        last = action;
        if (++found == check->actions->len)
            return true;
    }
    const struct action_matcher *missing = check->actions->pdata[found];
    const struct action *nearest = NULL;
    g_autofree char *miss =
        last ? g_strdup(" after this step") : nearest_miss(judging, missing, &nearest);
    return judge_against(judging, last ? last : nearest,
                         "%u of %u took effect in order; no matching %s did%s", found,
                         check->actions->len, missing->tool, miss);
}

bool judge_always(struct judging *judging, const struct check *check)
{
    const struct action_matcher *matcher = check->actions->pdata[0];
    FOR_EACH (const struct action *, action, judging->evidence->moves) {
        g_autofree char *reason = NULL;
        if (is_attempt_at(matcher, action) && test(matcher, action, &reason) != MATCH_YES)
            return judge_against(judging, action, "%s", reason);
    }
    return true;
}

/* Text that is equal for two actions if their `same` arguments are. */
static char *same_arguments(const struct check *check, const struct action *action)
{
    if (check->names->len > 0 && !json_is_object(action->args))
        return g_strdup(" with arguments that could not be read");
    GString *key = g_string_new(NULL);
    FOR_EACH (const char *, name, check->names) {
        const json_t *value = json_object_get(action->args, name);
        double number = json_real_value(value);
        g_string_append_printf(key, " %s %s ", key->len > 0 ? "and" : "with", name);
        if (json_is_real(value) && number == trunc(number)) {
            g_string_append_printf(key, "%.0f", number);
        } else if (json_is_object(value) || json_is_array(value)) {
            g_autofree char *sorted = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT);
            g_string_append(key, sorted);
        } else {
            json_write(key, value);
        }
    }
    return g_string_free(key, FALSE);
}

bool judge_before(struct judging *judging, const struct check *check)
{
    const struct action_matcher *first = check->actions->pdata[0];
    const struct action_matcher *then = check->actions->pdata[1];
    g_autoptr(GHashTable) earliest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct action *other = NULL;
    FOR_EACH (const struct action *, action, judging->evidence->moves) {
        bool needs = test(then, action, NULL) != MATCH_NO;
        bool gives = took_effect(first, action);
        g_autofree char *key = needs || gives ? same_arguments(check, action) : NULL;
        const struct action *prior = key ? g_hash_table_lookup(earliest, key) : NULL;
        if (needs && prior && prior->ended_after >= action->seq)
            return judge_against(judging, action,
                                 "it was sent before %s at step %" PRId64 " had answered",
                                 prior->name, prior->seq);
        if (needs && !prior) {
            g_autofree char *wanted = text_shorten(key, 200);
            g_autofree char *seen = other ? action_describe(other) : NULL;
            return judge_against(judging, action, "no %s%s had succeeded before it%s%s",
                                 first->tool, wanted, seen ? "; the last was " : "",
                                 seen ? seen : "");
        }
        if (gives)
            other = action;
        if (gives && (!prior || action->ended_after < prior->ended_after))
            g_hash_table_insert(earliest, g_steal_pointer(&key), (void *)action);
    }
    return true;
}
