/* Puts a conversation together from the parts of any API's request. */
#include "base/digest.h"
#include "wire/model_dialect.h"

#include <string.h>

void reading_begin(struct reading *reading)
{
    *reading = (struct reading){.conversation = json_pack("{sssbs[]s[]s[]}", "model", "", "stream",
                                                          0, "messages", "tools", "provider_tools"),
                                .system = g_string_new(NULL),
                                .provider_tools = json_object(),
                                .call_names = json_object()};
}

static void add_to(struct reading *reading, const char *list, json_t *item)
{
    json_array_append_new(json_object_get(reading->conversation, list), item);
}

json_t *reading_finish(struct reading *reading)
{
    reading_end_turn(reading);
    if (reading->system->len > 0)
        json_object_set_new(reading->conversation, "system",
                            json_string_lossy(reading->system->str, reading->system->len));
    g_string_free(reading->system, TRUE);
    json_decref(reading->provider_tools);
    json_decref(reading->call_names);
    return reading->conversation;
}

void reading_set(struct reading *reading, const char *key, json_t *value)
{
    if (value)
        json_object_set(reading->conversation, key, value);
}

/* ---- Content ---- */

static bool is_remote(const char *key, const char *url)
{
    return url && *url &&
           g_strv_contains(KEYS("url", "image_url", "file_url", "video_url", "audio_url", "fileUri",
                                "file_uri"),
                           key) &&
           !g_str_has_prefix(url, "data:") &&
           !g_str_has_prefix(url, "https://generativelanguage.googleapis.com/");
}

bool names_remote_file(const json_t *part)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)part, key, member)
        if (is_remote(key, json_string_value(member)) || names_remote_file(member))
            return true;
    for (size_t index = 0; index < json_array_size(part); index++)
        if (names_remote_file(json_array_get(part, index)))
            return true;
    return false;
}

static const json_t *text_of_part(const json_t *part)
{
    if (json_is_string(part))
        return part;
    if (has_type(part, "refusal"))
        return json_object_get(part, "refusal");
    bool textual =
        g_strv_contains(KEYS("", "text", "input_text", "output_text"), text_of(part, "type"));
    return textual ? json_object_get(part, "text") : NULL;
}

static void part_append(GString *out, const json_t *part)
{
    const json_t *text = text_of_part(part);
    if (json_is_string(text)) {
        g_string_append_len(out, json_string_value(text), (gssize)json_string_length(text));
        return;
    }
    g_autofree char *whole = json_text(part);
    if (*text_of(part, "type"))
        g_string_append_printf(out, "[%s %.16s]", text_of(part, "type"),
                               digest_of(whole, strlen(whole)).hex);
    else
        g_string_append(out, whole);
}

void content_append(GString *out, const json_t *content, struct reading *reading)
{
    FOR_EACH_ITEM (part, content) {
        if (out->len > 0)
            g_string_append_c(out, '\n');
        part_append(out, part);
        /* A text's citations and a browser's tabs have URLs too, which nobody fetches. */
        bool inert =
            (member_of(part, "type") && text_of_part(part)) || has_type(part, "browser_state");
        if (reading && !inert && names_remote_file(part))
            reading_add_provider_tool(reading, "remote_file");
    }
}

/* ---- Messages ---- */

struct draft *reading_turn(struct reading *reading)
{
    if (!reading->turn)
        reading->turn = draft_new();
    return reading->turn;
}

void reading_end_turn(struct reading *reading)
{
    if (!reading->turn)
        return;
    json_t *message = json_pack("{ss}", "role", "assistant");
    json_object_update_new(message, draft_finish(g_steal_pointer(&reading->turn)));
    FOR_EACH_ITEM (call, json_object_get(message, "calls"))
        json_object_set(reading->call_names, text_of(call, "id"), json_object_get(call, "name"));
    add_to(reading, "messages", message);
}

static json_t *content_text(struct reading *reading, const json_t *content)
{
    g_autoptr(GString) text = g_string_new(NULL);
    content_append(text, content, reading);
    return json_string_lossy(text->str, text->len);
}

void reading_add_system(struct reading *reading, const json_t *content)
{
    content_append(reading->system, content, reading);
}

void reading_add_user(struct reading *reading, const json_t *content)
{
    reading_end_turn(reading);
    add_to(reading, "messages",
           json_pack("{ssso}", "role", "user", "text", content_text(reading, content)));
}

void reading_add_result(struct reading *reading, const char *id, const char *name,
                        const json_t *content)
{
    reading_end_turn(reading);
    add_to(
        reading, "messages",
        json_pack("{ssssso*so}", "role", "tool", "id", id, "name",
                  *name ? json_string(name) : json_incref(json_object_get(reading->call_names, id)),
                  "text", content_text(reading, content)));
}

/* ---- Tools ---- */

json_t *reading_add_tool(struct reading *reading, const char *name, json_t *description,
                         json_t *schema)
{
    json_t *tool =
        json_pack("{sssoso}", "name", name, "description",
                  json_is_string(description) ? json_incref(description) : json_string(""),
                  "schema", schema ? json_incref(schema) : json_object());
    add_to(reading, "tools", tool);
    return tool;
}

void reading_add_provider_tool(struct reading *reading, const char *type)
{
    if (json_object_get(reading->provider_tools, type))
        return;
    json_object_set_new(reading->provider_tools, type, json_true());
    add_to(reading, "provider_tools", json_string(type));
}

void reading_set_format(struct reading *reading, const json_t *format)
{
    const json_t *inner = member_of(format, "json_schema");
    if (has_type(format, "json_object"))
        json_object_set_new(reading->conversation, "answer_schema",
                            json_pack("{ss}", "type", "object"));
    else
        reading_set(reading, "answer_schema", member_of(inner ? inner : format, "schema"));
}

char *tool_family(const json_t *type)
{
    const char *text = json_string_value(type);
    if (!text || !json_is_text(type, text))
        return g_strdup("unknown");
    const char *date = strstr(text, "_20");
    bool dated = date && date[strspn(date, "_0123456789")] == '\0';
    char *family = g_strndup(text, dated ? (size_t)(date - text) : strlen(text));
    if (g_str_has_suffix(family, "_preview"))
        family[strlen(family) - strlen("_preview")] = '\0';
    return family;
}
