#include "trace/evidence.h"

#include "base/text.h"
#include "trace/chain.h"

#include <string.h>

static void free_action(void *data)
{
    struct action *action = data;
    json_decref(action->intent);
    json_decref(action->outcome);
    g_free(action);
}

static void add_intent(struct evidence *evidence, json_t *record)
{
    const char *kind = json_get_string(record, "kind");
    const char *name = json_get_string(record, "name");
    struct action *action = g_new0(struct action, 1);
    *action = (struct action){.seq = (int64_t)evidence->actions->len + 1,
                              .kind = kind ? kind : "",
                              .name = name ? name : "",
                              .args = json_object_get(record, "args"),
                              .host = json_get_string(record, "host"),
                              .intent = json_incref(record)};
    g_ptr_array_add(evidence->actions, action);
}

static void replace(json_t **slot, json_t *record)
{
    json_decref(*slot);
    *slot = json_incref(record);
}

static void add_outcome(struct evidence *evidence, json_t *record)
{
    int64_t seq = json_get_integer(record, "seq");
    if (seq < 1 || seq > evidence->actions->len)
        return;
    struct action *action = evidence->actions->pdata[seq - 1];
    replace(&action->outcome, record);
    action->succeeded = json_is_text(json_object_get(record, "outcome"), "ok") &&
                        !json_get_bool(record, "repeated");
    action->ended_after = evidence->actions->len;
}

static void add_record(json_t *record, void *context)
{
    struct evidence *evidence = context;
    const json_t *type = json_object_get(record, "type");
    if (json_is_text(type, "intent"))
        add_intent(evidence, record);
    else if (json_is_text(type, "outcome"))
        add_outcome(evidence, record);
    else if (json_is_text(type, "start"))
        replace(&evidence->start, record);
    else if (json_is_text(type, "end"))
        replace(&evidence->end, record);
    else if (json_is_text(type, "verdict"))
        replace(&evidence->verdict, record);
    else if (json_is_text(type, "state"))
        json_array_append(evidence->state_changes, record);
    else if (json_is_text(type, "reference"))
        json_array_append(evidence->reference_changes, record);
    else if (json_is_text(type, "aside"))
        json_array_append(evidence->asides, record);
    else if (json_is_text(type, "workspace"))
        json_array_append(evidence->file_changes, record);
    else if (json_is_text(type, "file"))
        json_object_set(evidence->files, json_get_string(record, "path"), record);
    else if (json_is_text(type, "command") || json_is_text(type, "judge"))
        json_object_set(evidence->commands, json_get_string(record, "check"), record);
}

static void list_moves(struct evidence *evidence)
{
    FOR_EACH (const struct action *, action, evidence->actions) {
        g_ptr_array_add(evidence->moves, g_memdup2(action, sizeof *action));
        if (strcmp(action->kind, "model") != 0)
            continue;
        size_t index;
        json_t *call;
        json_array_foreach (json_object_get(json_object_get(action->outcome, "result"), "calls"),
                            index, call) {
            const char *name = json_get_string(call, "name");
            struct action *move = g_memdup2(action, sizeof *action);
            move->kind = "own_tool";
            move->name = name ? name : "";
            move->args = json_object_get(call, "args");
            move->host = NULL;
            g_ptr_array_add(evidence->moves, move);
        }
    }
}

struct evidence *evidence_read(const struct store *store, const char *id, const json_t *seal,
                               GError **error)
{
    g_autoptr(trial_evidence) evidence = g_new0(struct evidence, 1);
    *evidence = (struct evidence){.actions = g_ptr_array_new_with_free_func(free_action),
                                  .moves = g_ptr_array_new_with_free_func(g_free),
                                  .asides = json_array(),
                                  .state_changes = json_array(),
                                  .reference_changes = json_array(),
                                  .file_changes = json_array(),
                                  .files = json_object(),
                                  .commands = json_object()};
    if (!chain_read(store, id, seal, add_record, evidence, error))
        return NULL;
    list_moves(evidence);
    return g_steal_pointer(&evidence);
}

void evidence_free(struct evidence *evidence)
{
    if (!evidence)
        return;
    json_decref(evidence->start);
    g_ptr_array_unref(evidence->actions);
    g_ptr_array_unref(evidence->moves);
    json_decref(evidence->asides);
    json_decref(evidence->state_changes);
    json_decref(evidence->reference_changes);
    json_decref(evidence->file_changes);
    json_decref(evidence->files);
    json_decref(evidence->commands);
    json_decref(evidence->end);
    json_decref(evidence->verdict);
    g_free(evidence);
}

json_t *evidence_verdict_record(const json_t *trial)
{
    g_autoptr(json_t) judged = json_copy((json_t *)trial);
    json_object_del(judged, "trace");
    g_autofree char *text = json_text(judged);
    return json_pack("{ss sO? ss}", "type", "verdict", "verdict", json_object_get(trial, "verdict"),
                     "line", digest_of(text, strlen(text)).hex);
}

json_t *action_row(const struct action *action)
{
    const json_t *intent = action->intent;
    const char *outcome = json_get_string(action->outcome, "outcome");
    return json_pack(
        "{sI sO? ss ss sO? sO? sO? sO? ss sO?}", "seq", (json_int_t)action->seq, "time",
        json_object_get(intent, "time"), "kind", action->kind, "name", action->name, "args",
        action->args, "decision", json_object_get(intent, "decision"), "executor",
        json_object_get(intent, "executor"), "fault", json_object_get(intent, "fault"), "outcome",
        outcome ? outcome : "unknown", "result", json_object_get(action->outcome, "result"));
}

GString *evidence_action_lines(const struct evidence *evidence)
{
    GString *lines = g_string_new(NULL);
    FOR_EACH (const struct action *, action, evidence->actions) {
        g_autoptr(json_t) row = action_row(action);
        json_write(lines, row);
        g_string_append_c(lines, '\n');
    }
    return lines;
}

char *action_describe(const struct action *action)
{
    const char *method = json_get_string(action->args, "method");
    const char *url = json_get_string(action->args, "url");
    g_autofree char *name = text_shorten(action->name, 128);
    if (strcmp(action->kind, "http") == 0 && method && url) {
        g_autofree char *request = g_strconcat(method, " ", url, NULL);
        return text_shorten(request, 300);
    }
    if (strcmp(action->kind, "model") == 0)
        return g_strconcat("model ", name, NULL);
    g_autofree char *args = json_excerpt(action->args, 200);
    bool needs_kind = strcmp(action->kind, "dns") == 0 || strcmp(action->kind, "connect") == 0 ||
                      strcmp(action->kind, "malformed") == 0;
    return g_strconcat(needs_kind ? action->kind : "", needs_kind ? " " : "", name, " ", args,
                       NULL);
}

json_t *evidence_tokens(const struct evidence *evidence)
{
    json_int_t input = 0;
    json_int_t output = 0;
    FOR_EACH (const struct action *, action, evidence->actions) {
        if (strcmp(action->kind, "model") != 0)
            continue;
        const json_t *tokens =
            json_object_get(json_object_get(action->outcome, "result"), "tokens");
        input += CLAMP(json_get_integer(tokens, "input"), 0, G_MAXINT);
        output += CLAMP(json_get_integer(tokens, "output"), 0, G_MAXINT);
    }
    return input + output > 0 ? json_pack("{sI sI}", "input", input, "output", output) : NULL;
}
