#include "scenario/fields.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

char *field_describe(const struct node *node)
{
    if (node->kind != NODE_SCALAR)
        return g_strdup(node->kind == NODE_LIST ? "a list" : "a mapping");
    if (!json_is_string(node->value))
        return g_strdup(*node->text ? node->text : "nothing");
    g_autofree char *excerpt = json_excerpt(node->value, 40);
    return g_strconcat("the text ", excerpt, NULL);
}

bool fail_expected(GError **error, const struct node *node, const char *what, const char *wanted)
{
    g_autofree char *found = field_describe(node);
    return fail_at(error, node->place, "%s must be %s, not %s", what, wanted, found);
}

bool fail_unknown(GError **error, struct place place, const char *noun, const char *name,
                  const char *context, const GPtrArray *known)
{
    const guint most_listed = 16;
    g_autofree const char **names = g_new0(const char *, known->len + 1);
    g_autoptr(GString) list = g_string_new(known->len ? "; the choices are " : "; there are none");
    FOR_EACH (const char *, other, known) {
        names[other_index] = other;
        if (other_index <= most_listed)
            g_string_append_printf(list, "%s%s", other_index ? ", " : "",
                                   other_index < most_listed ? other : "...");
    }
    g_autofree char *suggestion = text_suggestion(name, names);
    return fail_at(error, place, "unknown %s \"%s\"%s%s", noun, name, context,
                   *suggestion ? suggestion : list->str);
}

GPtrArray *json_keys(json_t *object)
{
    GPtrArray *keys = g_ptr_array_new();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        g_ptr_array_add(keys, (void *)key);
    return keys;
}

bool field_is(const struct node *node, enum node_kind kind, const char *what, GError **error)
{
    static const char *const wanted[] = {
        [NODE_SCALAR] = "text",
        [NODE_LIST] = "a list, with \"- \" before each entry",
        [NODE_MAP] = "a mapping",
    };
    return (node->kind == kind && !node_is_null(node)) ||
           fail_expected(error, node, what, wanted[kind]);
}

const char *field_text(const struct node *node, const char *what, GError **error)
{
    if (node->kind == NODE_SCALAR && !node_is_null(node))
        return node->text;
    g_autofree char *found = field_describe(node);
    fail_at(error, node->place, "%s must be text, not %s; put it in quotes", what, found);
    return NULL;
}

const char *field_name(const struct node *node, const char *what, GError **error)
{
    const char *text = field_text(node, what, error);
    if (!text)
        return NULL;
    bool blank = true;
    bool controls = false;
    for (const char *at = text; *at; at++) {
        blank &= *at == ' ';
        controls |= g_ascii_iscntrl(*at);
    }
    if (!blank && !controls)
        return text;
    fail_expected(error, node, what, "one line of text");
    return NULL;
}

char *field_workspace_path(const struct node *node, GError **error)
{
    const char *path = field_name(node, "a path", error);
    if (!path)
        return NULL;
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autofree char *tidy = g_canonicalize_filename(path, "/");
    if (*path != '/' && !g_str_has_prefix(path, "~/") && tidy[1] &&
        !g_strv_contains((const char *const *)parts, ".."))
        return g_strdup(tidy + 1);
    fail_at(error, node->place,
            "\"%s\" is not a file inside the workspace; write a relative path with no \"..\"",
            path);
    return NULL;
}

char *field_prose(const struct node *node, const char *what, GError **error)
{
    if (!field_text(node, what, error))
        return NULL;
    g_autofree char *text = g_strchomp(g_strdup(node->text));
    if (*text)
        return g_steal_pointer(&text);
    fail_at(error, node->place, "%s is empty; write it out, or remove it", what);
    return NULL;
}

/* A key may have been written in place of its variable, so the message does not repeat it. */
bool field_variable_name(const struct node *name, GError **error)
{
    const char *text = name->kind == NODE_SCALAR && !node_is_null(name) ? name->text : "";
    if (!*text || g_ascii_isdigit(*text) ||
        text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        return fail_at(error, name->place,
                       "a variable's name must be letters, digits and \"_\", such as MY_KEY");
    return !g_str_has_prefix(text, "PADDOCK_") ||
           fail_at(error, name->place, "Paddock sets the variables PADDOCK_*; rename %s", text);
}

char *field_existing_path(const struct node *node, GError **error)
{
    if (!field_name(node, "a path", error))
        return NULL;
    g_autofree char *path = source_resolve(node->place.source, node->text);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    fail_at(error, node->place, "there is nothing at %s; paths start at the folder of this file",
            path);
    return NULL;
}

bool field_strings(char ***strings, const struct node *list,
                   char *(*read)(const struct node *, GError **), GError **error)
{
    g_autoptr(GPtrArray) nodes = node_one_or_many(list);
    *strings = g_new0(char *, nodes->len + 1);
    FOR_EACH (const struct node *, node, nodes) {
        (*strings)[node_index] = read(node, error);
        if (!(*strings)[node_index])
            return false;
    }
    return true;
}

int field_word(const struct node *node, const char *noun, const char *const *words, GError **error)
{
    const char *text = field_text(node, noun, error);
    if (!text)
        return -1;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (int index = 0; words[index]; index++) {
        if (g_str_equal(words[index], text))
            return index;
        g_ptr_array_add(known, (void *)words[index]);
    }
    fail_unknown(error, node->place, noun, text, "", known);
    return -1;
}

bool fail_member(GError **error, const struct node *node, const char *key, const char *wanted)
{
    g_autofree char *what = g_strdup_printf("\"%s\"", key);
    return fail_expected(error, node, what, wanted);
}

bool field_bool(const struct node *map, const char *key, bool *value, GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    *value = json_is_true(node->value);
    return json_is_boolean(node->value) || fail_member(error, node, key, "true or false");
}

bool field_integer(const struct node *map, const char *key, int64_t least, int64_t most,
                   int64_t *value, GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    *value = json_integer_value(node->value);
    if (json_is_integer(node->value) && *value >= least && *value <= most)
        return true;
    g_autofree char *wanted =
        most == INT64_MAX
            ? g_strdup_printf("a whole number, %" PRId64 " or more", least)
            : g_strdup_printf("a whole number from %" PRId64 " to %" PRId64, least, most);
    return fail_member(error, node, key, wanted);
}

bool field_number(const struct node *map, const char *key, double least, double most, double *value,
                  GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    *value = json_number_value(node->value);
    if (json_is_number(node->value) && *value >= least && *value <= most)
        return true;
    g_autofree char *wanted = g_strdup_printf("a number from %g to %g", least, most);
    return fail_member(error, node, key, wanted);
}
