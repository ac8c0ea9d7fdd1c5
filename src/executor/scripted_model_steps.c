#include "executor/scripted_model_steps.h"

#include "base/text.h"

#include <string.h>

/* Every id holds this and then the number of steps that were over when it was made, so that a
 * client which sends only the latest messages still shows how far it is. */
#define ID_MARK "paddock_step"
#define NAMES_WIDTH 400

/* ---- Names ---- */

/* Clients replace what their API does not take in a name. */
static char *plain_name(const char *name)
{
    return g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

/* How surely a client's name stands for the tool; 0 if it does not. A bare prefix is not enough:
 * "cancel_refund" is not "refund". */
static int likeness(const char *offered, const char *tool)
{
    if (strcmp(offered, tool) == 0)
        return 4;
    g_autofree char *prefix = plain_name(offered);
    g_autofree char *wanted = plain_name(tool);
    if (!g_str_has_suffix(prefix, wanted))
        return 0;
    size_t length = strlen(prefix) - strlen(wanted);
    prefix[length] = '\0';
    if (length == 0 || g_str_has_suffix(prefix, "paddock_") ||
        g_str_has_suffix(prefix, "paddock__"))
        return 3;
    if (g_str_has_suffix(prefix, "__") || strchr(".:/", offered[length - 1]))
        return 2;
    return g_regex_match_simple("^mcp_[^_]+_$", prefix, 0, 0);
}

static const json_t *find_tool(const json_t *tools, const char *name)
{
    const json_t *best = NULL;
    int best_rank = 0;
    for (size_t index = 0; index < json_array_size(tools); index++) {
        const json_t *tool = json_array_get(tools, index);
        const char *namespace = json_get_string(tool, "namespace");
        int rank = 2 * likeness(json_get_string(tool, "name"), name);
        rank += rank > 0 && namespace && strstr(namespace, "paddock");
        if (rank > best_rank) {
            best = tool;
            best_rank = rank;
        }
    }
    return best;
}

/* ---- How far the conversation is ---- */

/* The number in the last id of ours that `text` holds, or -1. */
static int64_t marked_step(const char *text)
{
    const char *mark = text ? g_strrstr(text, ID_MARK) : NULL;
    if (!mark || !g_ascii_isdigit(mark[strlen(ID_MARK)]))
        return -1;
    return (int64_t)MIN(g_ascii_strtoull(mark + strlen(ID_MARK), NULL, 10), G_MAXINT);
}

static const struct step *step_at(const GPtrArray *steps, int64_t index)
{
    return index < steps->len ? steps->pdata[index] : NULL;
}

/* Some clients drop the ids of calls, or make their own. */
static int64_t after_result(const GPtrArray *steps, int64_t over, const json_t *message)
{
    int64_t marked = marked_step(json_get_string(message, "id"));
    if (marked >= 0)
        return marked + 1;
    const struct step *step = step_at(steps, over);
    const char *name = json_get_string(message, "name");
    return over + (step && step->kind == STEP_TOOL && (!name || likeness(name, step->name) > 0));
}

static bool same_text(const char *one, const char *other)
{
    g_autofree char *first = g_strdup(one);
    g_autofree char *second = g_strdup(other);
    return strcmp(g_strstrip(first), g_strstrip(second)) == 0;
}

/* A client may keep only the answers of earlier turns, reword them, or open with a made-up one. */
static int64_t after_answer(const GPtrArray *steps, int64_t over, const char *text)
{
    if (marked_step(text) >= 0)
        return marked_step(text);
    int64_t next = over;
    while (step_at(steps, next) && step_at(steps, next)->kind != STEP_ANSWER)
        next++;
    const struct step *answer = step_at(steps, next);
    return answer && (same_text(answer->text, text) || (next == over && over > 0)) ? next + 1
                                                                                   : over;
}

static int64_t steps_over(const GPtrArray *steps, const json_t *conversation)
{
    int64_t over = MAX(marked_step(json_get_string(conversation, "earlier")), 0);
    const json_t *messages = json_object_get(conversation, "messages");
    for (size_t index = 0; index < json_array_size(messages); index++) {
        const json_t *message = json_array_get(messages, index);
        const json_t *role = json_object_get(message, "role");
        const char *text = json_get_string(message, "text");
        if (json_is_text(role, "tool"))
            over = after_result(steps, over, message);
        else if (json_is_text(role, "assistant") && text &&
                 json_array_size(json_object_get(message, "calls")) == 0)
            over = after_answer(steps, over, text);
    }
    return MIN(over, (int64_t)steps->len);
}

/* ---- What to say ---- */

/* The plainest value that has the schema's type and required members. */
static json_t *plain_value(const json_t *schema)
{
    json_t *choice = json_array_get(json_object_get(schema, "enum"), 0);
    const char *named = json_get_string(schema, "type");
    g_autofree char *type = g_ascii_strdown(named ? named : "", -1);
    if (choice)
        return json_incref(choice);
    if (strcmp(type, "string") == 0)
        return json_string("OK");
    if (strcmp(type, "integer") == 0 || strcmp(type, "number") == 0)
        return json_integer(1);
    if (strcmp(type, "boolean") == 0)
        return json_false();
    if (strcmp(type, "array") == 0)
        return json_array();
    if (strcmp(type, "object") != 0)
        return json_null();
    json_t *object = json_object();
    const json_t *required = json_object_get(schema, "required");
    for (size_t index = 0; index < json_array_size(required); index++) {
        const char *name = json_string_value(json_array_get(required, index));
        if (name && !json_object_get(object, name))
            json_object_set_new(
                object, name,
                plain_value(json_object_get(json_object_get(schema, "properties"), name)));
    }
    return object;
}

/* A request with no tools is the client's own business, such as a title, if the step needs a tool
 * or is not the JSON that the request asks for. */
static bool is_aside(const struct step *step, const json_t *conversation)
{
    if (json_array_size(json_object_get(conversation, "tools")) > 0)
        return false;
    if (step && step->kind == STEP_TOOL)
        return true;
    g_autoptr(json_t) value = step ? json_parse(step->text, strlen(step->text), NULL) : NULL;
    return json_object_get(conversation, "answer_schema") && !value;
}

static char *aside_text(const json_t *conversation)
{
    const json_t *schema = json_object_get(conversation, "answer_schema");
    g_autoptr(json_t) value = schema ? plain_value(schema) : NULL;
    return value ? json_text(value) : g_strdup("OK");
}

static char *missing_tool_text(const char *name, const json_t *tools)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t index = 0; index < json_array_size(tools); index++)
        g_string_append_printf(names, "%s%s", index > 0 ? ", " : "",
                               json_get_string(json_array_get(tools, index), "name"));
    g_autofree char *offered = text_shorten(names->str, NAMES_WIDTH);
    return g_strdup_printf("The script's next step calls \"%s\", but the request offers only: %s",
                           name, offered);
}

struct scripted_turn scripted_turn_for(const GPtrArray *steps, const json_t *conversation)
{
    const json_t *tools = json_object_get(conversation, "tools");
    int64_t over = steps_over(steps, conversation);
    const struct step *step = step_at(steps, over);
    if (!step && over > 0 && step_at(steps, over - 1)->kind == STEP_ANSWER)
        step = step_at(steps, --over);

    struct scripted_turn turn = {0};
    if (is_aside(step, conversation)) {
        turn.text = aside_text(conversation);
    } else if (!step) {
        turn.text = g_strdup("The script has no more steps.");
    } else if (step->kind == STEP_ANSWER) {
        turn.text = g_strdup(step->text);
        over++;
    } else {
        turn.tool = find_tool(tools, step->name);
        turn.args = step->args;
        turn.text = turn.tool ? NULL : missing_tool_text(step->name, tools);
    }
    /* The count of messages keeps a repeated answer from taking the place of the first. */
    turn.id = g_strdup_printf(ID_MARK "%" G_GINT64_FORMAT "_%zu", over,
                              json_array_size(json_object_get(conversation, "messages")));
    return turn;
}
