#include "scenario/trace_words.h"

#include "base/text.h"

#define LITERAL "'(?:[^']|'')*+'"
/* Other literals and comments are matched too, so that nothing inside them is. */
#define COMPARISON \
    "(?i)(?:(\\w+)\\.)?\\b(name|outcome|decision|kind)\\s*+" \
    "(?:(?:==?|<>|!=|IS(?:\\s+NOT)?)\\s*+(" LITERAL ")(?!\\s*(?:\\|\\||COLLATE))|" \
    "(?:NOT\\s+)?IN\\s*\\(((?:\\s*+" LITERAL "\\s*+,?)++)\\))|" LITERAL "|--.*"

static const struct {
    const char *column;
    const char *words[8];
} columns[] = {
    {"outcome", {"ok", "failed", "unknown"}},
    {"decision", {"allowed", "denied", "held"}},
    {"kind", {"tool", "malformed", "http", "dns", "connect", "model", "message"}},
};

/* An agent may call a tool that does not exist, so only a near miss is a mistake. */
static bool check_name(const struct world *world, const char *word, struct place place,
                       GError **error)
{
    if (g_hash_table_contains(world->tools_by_name, word) || g_str_equal(word, "mcp"))
        return true;
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(world->tools_by_name, NULL);
    g_autofree char *nearest = text_suggestion(word, names);
    return !*nearest || fail_at(error, place, "no tool is named '%s'%s", word, nearest);
}

static bool check_word(const struct world *world, const char *column, const char *word,
                       struct place place, GError **error)
{
    for (size_t at = 0; at < G_N_ELEMENTS(columns); at++) {
        if (g_ascii_strcasecmp(column, columns[at].column) != 0)
            continue;
        g_autofree char *known = g_strjoinv(", ", (char **)columns[at].words);
        g_autofree char *nearest = text_suggestion(word, columns[at].words);
        return g_strv_contains(columns[at].words, word) ||
               fail_at(error, place, "an action's %s is never '%s', but one of %s%s",
                       columns[at].column, word, known, nearest);
    }
    return check_name(world, word, place, error);
}

static bool check_comparison(const struct reading *reading, const struct node *query,
                             const GMatchInfo *match, GError **error)
{
    g_autofree char *table = g_match_info_fetch(match, 1);
    g_autofree char *column = g_match_info_fetch(match, 2);
    if (!column || !*column)
        return true;
    g_autofree char *alias = g_strconcat("(?i)\\bAS\\s+", column, "\\b", NULL);
    if (g_ascii_strcasecmp(table, "actions") != 0 &&
        (g_regex_match_simple(alias, query->text, 0, 0) ||
         sql_check_state_has_column(reading->sql, query->text, column)))
        return true;
    int start = 0;
    int group = g_match_info_get_match_count(match) - 1;
    g_match_info_fetch_pos(match, group, &start, NULL);
    g_autofree char *literals = g_match_info_fetch(match, group);
    g_auto(GStrv) pieces = g_strsplit(literals, "'", -1);
    for (size_t at = 1; pieces[at] && pieces[at + 1]; at += 2)
        if (!check_word(reading->world, column, pieces[at], node_place_within(query, (size_t)start),
                        error))
            return false;
    return true;
}

bool trace_words_check(const struct reading *reading, const struct node *query, GError **error)
{
    g_autoptr(GRegex) comparison = g_regex_new(COMPARISON, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(comparison, query->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        if (!check_comparison(reading, query, match, error))
            return false;
    return true;
}
