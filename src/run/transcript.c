#include "run/transcript.h"

#include "base/text.h"

#include <string.h>

static bool is_kind(const struct action *action, const char *kind)
{
    return strcmp(action->kind, kind) == 0;
}

/* Takes over `line`. */
static void add_line(GString *text, json_t *line)
{
    json_write(text, line);
    g_string_append_c(text, '\n');
    json_decref(line);
}

static json_t *outcome_of(const struct action *action)
{
    if (json_is_text(json_object_get(action->intent, "decision"), "denied"))
        return json_string("refused");
    const char *outcome = json_get_string(action->outcome, "outcome");
    return json_string(outcome ? outcome : "unknown");
}

/* What a tool inside the agent answered shows only at the end of its next request. */
static json_t *latest_tool_results(const json_t *request)
{
    const json_t *messages = json_object_get(request, "messages");
    size_t first = json_array_size(messages);
    while (first > 0 &&
           json_is_text(json_object_get(json_array_get(messages, first - 1), "role"), "tool"))
        first--;
    json_t *results = first < json_array_size(messages) ? json_array() : NULL;
    for (size_t index = first; index < json_array_size(messages); index++)
        json_array_append(results, json_object_get(json_array_get(messages, index), "text"));
    return results;
}

/* Each request repeats all the earlier ones, so only what is new is told. */
static json_t *model_line(const struct action *action, bool has_own_tools)
{
    const json_t *turn = json_object_get(action->outcome, "result");
    json_t *calls = json_array();
    size_t index;
    json_t *call;
    json_array_foreach (json_object_get(turn, "calls"), index, call)
        json_array_append_new(calls, json_pack("{sO? sO?}", "name", json_object_get(call, "name"),
                                               "args", json_object_get(call, "args")));
    return json_pack("{ss so* sO* so so}", "kind", "model", "given_tool_results",
                     has_own_tools ? latest_tool_results(action->args) : NULL, "wrote",
                     json_object_get(turn, "text"), "asked_for", calls, "outcome",
                     outcome_of(action));
}

/* Headers differ from one run to the next. */
static json_t *steady_part(const struct action *action, const json_t *value)
{
    json_t *copy = json_copy((json_t *)value);
    if (is_kind(action, "http"))
        json_object_del(copy, "headers");
    return copy;
}

static json_t *action_line(const struct action *action, bool has_own_tools)
{
    if (is_kind(action, "model"))
        return model_line(action, has_own_tools);
    if (is_kind(action, "message"))
        return json_pack("{ss sO?}", "kind",
                         strcmp(action->name, "said") == 0 ? "agent_said" : "user_said", "text",
                         json_object_get(action->args, "text"));
    return json_pack("{ss ss so? so so?}", "kind", action->kind, "name", action->name, "args",
                     steady_part(action, action->args), "outcome", outcome_of(action), "result",
                     steady_part(action, json_object_get(action->outcome, "result")));
}

static json_t *attempt_line(const struct action *action)
{
    return json_pack("{ss ss sO* so}", "kind", action->kind, "name", action->name, "port",
                     json_object_get(action->args, "port"), "outcome", outcome_of(action));
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Clients retry look-ups and connections, in no fixed order, so each is told once and sorted. */
static void add_attempts(GString *text, GPtrArray *attempts)
{
    g_ptr_array_sort(attempts, compare_lines);
    FOR_EACH (const char *, line, attempts)
        if (line_index == 0 || strcmp(line, attempts->pdata[line_index - 1]) != 0)
            g_string_append_printf(text, "%s\n", line);
}

GString *transcript_write(const struct scenario *scenario, const struct evidence *evidence,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) attempts = g_ptr_array_new_with_free_func(g_free);
    add_line(text, json_pack("{ss ss?}", "kind", "task", "text", scenario->task));
    FOR_EACH (const struct action *, action, evidence->actions) {
        if (is_kind(action, "dns") || is_kind(action, "connect")) {
            g_autoptr(json_t) line = attempt_line(action);
            g_ptr_array_add(attempts, json_text(line));
        } else if (text->len <= LIMIT_JUDGED_BYTES) {
            add_line(text, action_line(action, !scenario->world->agent.model.provider));
        }
    }
    add_attempts(text, attempts);
    add_line(text, json_pack("{ss sO? sO?}", "kind", "end", "agent",
                             json_object_get(evidence->end, "description"), "answer",
                             json_object_get(evidence->end, "answer")));
    if (text->len <= LIMIT_JUDGED_BYTES)
        return g_steal_pointer(&text);
    g_autofree char *limit = text_size(LIMIT_JUDGED_BYTES);
    fail_system(error,
                "the trace is larger than the %s that a judge is given, and a part could mislead "
                "it; use a `trace` or `command` check",
                limit);
    return NULL;
}
