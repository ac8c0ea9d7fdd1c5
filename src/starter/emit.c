#include "starter/emit.h"

#include "base/limits.h"

#include <string.h>
#include <yaml.h>

enum {
    LINE_WIDTH = 100,
    /* A list or mapping of scalars that takes no more than this goes on one line. */
    SHORT_WIDTH = 64,
};

static int append(void *out, unsigned char *bytes, size_t length)
{
    return g_string_append_len(out, (const char *)bytes, (gssize)length)->len <= LIMIT_YAML_BYTES;
}

static yaml_scalar_style_t style_of(const char *text)
{
    static const char *const reserved[] = {"null", "true", "false", "yes", "no",
                                           "on",   "off",  "y",     "n",   NULL};
    /* Outside double quotes, YAML takes these for line breaks. */
    if (strstr(text, "\xc2\x85") || strstr(text, "\xe2\x80\xa8") || strstr(text, "\xe2\x80\xa9"))
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    if (strchr(text, '\n'))
        return YAML_LITERAL_SCALAR_STYLE;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_ascii_isalpha(*text) && !g_strv_contains(reserved, lower)
               ? YAML_PLAIN_SCALAR_STYLE
               : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, yaml_scalar_style_t style)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text,
                                        (int)strlen(text), 1, 1, style) &&
           yaml_emitter_emit(emitter, &event);
}

/* What a scalar takes on a line. Anything else takes a whole one. */
static size_t width_of(const json_t *value)
{
    if (json_is_object(value) || json_object_size(value) + json_array_size(value) > 2)
        return LINE_WIDTH;
    g_autofree char *text = json_text(value);
    return strlen(text);
}

static bool is_short(json_t *container)
{
    size_t width = 0, index;
    const char *key;
    json_t *inner;
    json_object_foreach (container, key, inner)
        width += strlen(key) + width_of(inner) + 2;
    json_array_foreach (container, index, inner)
        width += width_of(inner);
    return width <= SHORT_WIDTH;
}

static bool emit_value(yaml_emitter_t *emitter, json_t *value);

static bool emit_mapping(yaml_emitter_t *emitter, json_t *object, bool one_line)
{
    yaml_event_t event;
    bool fits =
        yaml_mapping_start_event_initialize(
            &event, NULL, NULL, 1, one_line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE) &&
        yaml_emitter_emit(emitter, &event);
    const char *key;
    json_t *inner;
    json_object_foreach (object, key, inner)
        fits = fits && emit_scalar(emitter, key, style_of(key)) && emit_value(emitter, inner);
    return fits && yaml_mapping_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
}

static bool emit_list(yaml_emitter_t *emitter, json_t *list)
{
    yaml_event_t event;
    bool fits = yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                     is_short(list) ? YAML_FLOW_SEQUENCE_STYLE
                                                                    : YAML_BLOCK_SEQUENCE_STYLE) &&
                yaml_emitter_emit(emitter, &event);
    for (size_t index = 0; fits && index < json_array_size(list); index++)
        fits = emit_value(emitter, json_array_get(list, index));
    return fits && yaml_sequence_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
}

static bool emit_value(yaml_emitter_t *emitter, json_t *value)
{
    if (json_is_object(value))
        return emit_mapping(emitter, value, is_short(value));
    if (json_is_array(value))
        return emit_list(emitter, value);
    g_autofree char *text = json_plain_text(value);
    return emit_scalar(emitter, text,
                       json_is_string(value) ? style_of(text) : YAML_PLAIN_SCALAR_STYLE);
}

bool emit_section(GString *out, const char *key, json_t *value)
{
    g_autoptr(json_t) section = json_pack("{sO}", key, value);
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, 1);
    /* A route must not be folded at its space, and an editor can wrap the rest. */
    yaml_emitter_set_width(&emitter, -1);
    /* The stream is never ended, which could add a "..." before the next section. */
    yaml_event_t event;
    bool fits = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
                yaml_emitter_emit(&emitter, &event) &&
                yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
                yaml_emitter_emit(&emitter, &event) && emit_mapping(&emitter, section, false) &&
                yaml_document_end_event_initialize(&event, 1) &&
                yaml_emitter_emit(&emitter, &event);
    yaml_emitter_delete(&emitter);
    return fits;
}
