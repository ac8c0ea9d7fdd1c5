/* Puts a turn together from the pieces in which any API gives it. */
#include "wire/model_dialect.h"

static void draft_call_free(void *pointer)
{
    struct draft_call *call = pointer;
    json_decref(call->call);
    g_string_free(call->arguments, TRUE);
    g_free(call);
}

struct draft *draft_new(void)
{
    struct draft *draft = g_new(struct draft, 1);
    *draft = (struct draft){.turn = json_pack("{sss[]}", "text", "", "calls"),
                            .text = g_string_new(NULL),
                            .calls = g_ptr_array_new_with_free_func(draft_call_free),
                            .provider_calls = g_ptr_array_new_with_free_func(draft_call_free),
                            .slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .kept = json_object()};
    return draft;
}

static void finish_call(struct draft_call *call)
{
    if (call->is_custom) {
        json_object_set_new(
            call->call, "args",
            json_pack("{so}", "input",
                      json_string_lossy(call->arguments->str, call->arguments->len)));
        return;
    }
    struct span text = span_trim(span_of_string(call->arguments));
    if (text.length == 0)
        return;
    g_autoptr(json_t) args = model_parse(text, NULL);
    json_object_set_new(call->call, "args",
                        json_is_object(args) ? json_incref(args)
                                             : json_string_lossy(text.bytes, text.length));
}

json_t *draft_finish(struct draft *draft)
{
    json_t *turn = draft->turn;
    json_object_set_new(turn, "text", json_string_lossy(draft->text->str, draft->text->len));
    FOR_EACH (struct draft_call *, call, draft->calls) {
        finish_call(call);
        json_array_append(json_object_get(turn, "calls"), call->call);
    }
    FOR_EACH (struct draft_call *, call, draft->provider_calls)
        finish_call(call);
    if (draft->calls->len > 0 && json_is_text(json_object_get(turn, "stop"), "stop"))
        json_object_set_new(turn, "stop", json_string("tool_calls"));
    g_string_free(draft->text, TRUE);
    g_ptr_array_unref(draft->calls);
    g_ptr_array_unref(draft->provider_calls);
    g_hash_table_unref(draft->slots);
    json_decref(draft->kept);
    g_free(draft);
    return turn;
}

void draft_add_arguments(struct draft_call *call, json_t *args)
{
    if (json_is_object(args))
        json_object_set(call->call, "args", args);
    else if (json_is_string(args))
        g_string_append_len(call->arguments, json_string_value(args),
                            (gssize)json_string_length(args));
    else if (args && !json_is_null(args))
        json_write(call->arguments, args);
}

struct draft_call *draft_add_call(struct draft *draft, const char *id, const char *name,
                                  json_t *args)
{
    struct draft_call *call = g_new0(struct draft_call, 1);
    json_t *own_id = *id ? json_string(id) : json_sprintf(MADE_UP_ID "%u", draft->calls->len);
    call->call = json_pack("{sosss{}}", "id", own_id, "name", name, "args");
    call->arguments = g_string_new(NULL);
    draft_add_arguments(call, args);
    g_ptr_array_add(draft->calls, call);
    return call;
}

/* The turn's member `key`, which is `empty` at first. */
static json_t *turn_part(struct draft *draft, const char *key, json_t *(*empty)(void))
{
    if (!json_object_get(draft->turn, key))
        json_object_set_new(draft->turn, key, empty());
    return json_object_get(draft->turn, key);
}

struct draft_call *draft_add_provider_call(struct draft *draft, const char *name, json_t *args)
{
    struct draft_call *call = draft_add_call(draft, "", name, args);
    json_object_del(call->call, "id");
    json_array_append(turn_part(draft, "provider_calls", json_array), call->call);
    g_ptr_array_add(draft->provider_calls,
                    g_ptr_array_steal_index(draft->calls, draft->calls->len - 1));
    return call;
}

void draft_add_text(struct draft *draft, const json_t *string)
{
    if (json_is_string(string))
        g_string_append_len(draft->text, json_string_value(string),
                            (gssize)json_string_length(string));
}

void draft_set_tokens(struct draft *draft, const char *side, const json_t *usage,
                      const char *const *keys)
{
    int64_t sum = 0;
    bool stated = false;
    for (; *keys; keys++) {
        const json_t *count = json_object_get(usage, *keys);
        stated |= json_is_number(count);
        /* A wild count must neither refill a budget nor overflow it. */
        sum += (int64_t)CLAMP(json_number_value(count), 0, INT32_MAX);
    }
    if (stated)
        json_object_set_new(turn_part(draft, "tokens", json_object), side, json_integer(sum));
}

void draft_stop(struct draft *draft, const char *reason)
{
    if (!*reason)
        return;
    g_autofree char *lower = g_ascii_strdown(reason, -1);
    const char *word = lower;
    if (g_strv_contains(KEYS("end_turn", "stop_sequence", "completed", "tool_use", "function_call"),
                        lower))
        word = "stop";
    else if (g_strv_contains(KEYS("max_tokens", "max_output_tokens"), lower))
        word = "length";
    json_object_set_new(draft->turn, "stop", json_string(word));
    draft->whole = true;
}
