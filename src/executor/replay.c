#include "executor/replay.h"

struct replay_executor {
    struct executor executor;
    /* The comparable text of a request to a GQueue of its replies. Calls that overlap may come in
     * any order. */
    GHashTable *replies;
};

static char *key_of(const json_t *request)
{
    g_autofree char *text = comparable_text(request, true);
    return g_strdup(digest_of(text, strlen(text)).hex);
}

static void add(struct replay_executor *replay, const json_t *request, json_t *reply)
{
    if (!reply)
        return;
    g_autofree char *key = key_of(request);
    GQueue *replies = g_hash_table_lookup(replay->replies, key);
    if (!replies) {
        replies = g_queue_new();
        g_hash_table_insert(replay->replies, g_steal_pointer(&key), replies);
    }
    g_queue_push_tail(replies, reply);
}

static void start(struct executor *executor, struct job *job)
{
    const struct replay_executor *replay = (struct replay_executor *)executor;
    g_autofree char *key = key_of(job->args);
    GQueue *replies = g_hash_table_lookup(replay->replies, key);
    const json_t *reply = replies ? g_queue_pop_head(replies) : NULL;
    if (!reply) {
        g_autoptr(GError) error = NULL;
        fail_input(&error, "led to a model call for which the recording has no reply");
        g_autoptr(json_t) result = error_result("the recording has no reply to this request");
        job->events->finish(job, &(struct job_end){OUTCOME_FAILED, result, .error = error});
        return;
    }
    const json_t *body = json_object_get(reply, "body");
    g_autoptr(GPtrArray) headers = headers_new();
    headers_add(headers, "Content-Type", json_get_string(reply, "type"));
    if (json_get_integer(reply, "status") != 0) {
        job->events->head(job, (int)json_get_integer(reply, "status"), headers);
        job->events->chunk(job, (struct span){json_string_value(body), json_string_length(body)});
    }
    /* The agent left the recorded call before its end, and must now do the same. */
    if (json_get_bool(reply, "whole"))
        job->events->finish(job, &(struct job_end){.outcome = OUTCOME_OK});
}

static void cancel(struct executor *executor G_GNUC_UNUSED, struct job *job)
{
    job->events->finish(job, &(struct job_end){.outcome = OUTCOME_UNKNOWN});
}

static void free_replay(struct executor *executor)
{
    struct replay_executor *replay = (struct replay_executor *)executor;
    g_hash_table_unref(replay->replies);
    g_free(replay);
}

struct executor *replay_executor_new(const struct evidence *recording)
{
    struct replay_executor *replay = g_new0(struct replay_executor, 1);
    replay->executor = (struct executor){"replay", start, cancel, .free = free_replay};
    replay->replies =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    FOR_EACH (const struct action *, action, recording->actions)
        add(replay, action->args, json_object_get(action->outcome, "reply"));
    size_t index;
    json_t *aside;
    json_array_foreach (recording->asides, index, aside)
        add(replay, json_object_get(aside, "args"), json_object_get(aside, "reply"));
    return &replay->executor;
}
