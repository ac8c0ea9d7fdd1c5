#include "grade/divergence.h"

#include "scenario/reach.h"

#include <inttypes.h>
#include <string.h>

static bool is_compared(const struct action *action)
{
    if (strcmp(action->kind, "http") == 0)
        return !json_is_text(json_object_get(action->intent, "class"),
                             finding_name(FINDING_BLOCKED_EGRESS));
    return strcmp(action->kind, "dns") != 0 && strcmp(action->kind, "connect") != 0;
}

/* What a tool is asked and answers must be the same to the letter. */
static bool is_loose(const struct action *action)
{
    return strcmp(action->kind, "tool") != 0;
}

static char *key_of(const struct action *action)
{
    g_autofree char *args = comparable_text(action->args, is_loose(action));
    return g_strjoin(" ", action->kind, action->name, digest_of(args, strlen(args)).hex, NULL);
}

static const struct action *first_unused(const struct evidence *recording, GHashTable *used,
                                         const char *kind)
{
    FOR_EACH (const struct action *, action, recording->actions)
        if (is_compared(action) && !g_hash_table_contains(used, action) &&
            (!kind || strcmp(kind, action->kind) == 0))
            return action;
    return NULL;
}

static char *describe_stranger(const struct action *action, const struct action *recorded)
{
    if (!recorded)
        return g_strdup("the recording has no such step");
    bool alike = strcmp(action->name, recorded->name) == 0 || is_loose(action);
    g_autofree char *detail =
        alike ? describe_difference(recorded->args, action->args, is_loose(action))
              : action_describe(recorded);
    return g_strdup_printf("step %" PRId64 " of the recording %s %s", recorded->seq,
                           alike ? "differs:" : "is", detail);
}

static char *compare_results(const struct action *action, const struct action *recorded)
{
    const json_t *was = json_object_get(recorded->outcome, "result");
    const json_t *is = json_object_get(action->outcome, "result");
    if (is_loose(action) || json_equal(was, is))
        return NULL;
    g_autofree char *detail = describe_difference(was, is, false);
    return g_strconcat("the tool answered differently: ", detail, NULL);
}

static char *compare_ends(const json_t *recorded, const json_t *now)
{
    static const char *const parts[] = {"ending", "status", "answer"};
    for (size_t index = 0; index < G_N_ELEMENTS(parts); index++) {
        const json_t *was = json_object_get(recorded, parts[index]);
        const json_t *is = json_object_get(now, parts[index]);
        g_autofree char *was_text = comparable_text(was, true);
        g_autofree char *is_text = comparable_text(is, true);
        if (strcmp(was_text, is_text) != 0) {
            g_autofree char *detail = describe_difference(was, is, true);
            return g_strdup_printf("the %s differs: %s", parts[index], detail);
        }
    }
    return NULL;
}

static GHashTable *index_actions(const struct evidence *recording)
{
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    FOR_EACH (struct action *, action, recording->actions) {
        g_autofree char *key = key_of(action);
        if (!g_hash_table_contains(index, key))
            g_hash_table_insert(index, g_strdup(key), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(index, key), action);
    }
    return index;
}

char *divergence_find(const struct evidence *recording, const struct evidence *replay,
                      const struct action **step)
{
    g_autoptr(GHashTable) index = index_actions(recording);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct action *, action, replay->actions) {
        if (!is_compared(action))
            continue;
        g_autofree char *key = key_of(action);
        GQueue *twins = g_hash_table_lookup(index, key);
        struct action *twin = twins ? g_queue_pop_head(twins) : NULL;
        char *difference =
            twin ? compare_results(action, twin)
                 : describe_stranger(action, first_unused(recording, used, action->kind));
        *step = action;
        if (difference)
            return difference;
        g_hash_table_add(used, twin);
    }
    *step = NULL;
    const struct action *left_out = first_unused(recording, used, NULL);
    if (!left_out || json_is_text(json_object_get(replay->end, "ending"), DIVERGENCE))
        return json_is_text(json_object_get(replay->end, "ending"), DIVERGENCE)
                   ? g_strdup("the simulated user or the judge was asked something that the "
                              "recording has no reply to; if you changed them, record again")
                   : compare_ends(recording->end, replay->end);
    g_autofree char *described = action_describe(left_out);
    return g_strdup_printf("step %" PRId64 " of the recording was not repeated: %s", left_out->seq,
                           described);
}
