#include "match/ecma.h"

#include <string.h>

/* ECMA-262's \s and \S, as the insides of a class. */
#define SPACES "\\t-\\r \\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff"
#define NON_SPACES \
    "\\u0000-\\u0008\\u000e-\\u001f!-\\u009f\\u00a1-\\u167f\\u1681-\\u1fff\\u200b-\\u2027" \
    "\\u202a-\\u202e\\u2030-\\u205e\\u2060-\\u2fff\\u3001-\\ufefe\\uff00-\\u{10ffff}"

/* PCRE2 knows Unicode's general categories only by their short names. */
static const char *const categories[][2] = {
    {"Letter", "L"},
    {"Cased_Letter", "L&"},
    {"Uppercase_Letter", "Lu"},
    {"Lowercase_Letter", "Ll"},
    {"Titlecase_Letter", "Lt"},
    {"Modifier_Letter", "Lm"},
    {"Other_Letter", "Lo"},
    {"Mark", "M"},
    {"Combining_Mark", "M"},
    {"Nonspacing_Mark", "Mn"},
    {"Spacing_Mark", "Mc"},
    {"Enclosing_Mark", "Me"},
    {"Number", "N"},
    {"Decimal_Number", "Nd"},
    {"digit", "Nd"},
    {"Letter_Number", "Nl"},
    {"Other_Number", "No"},
    {"Punctuation", "P"},
    {"punct", "P"},
    {"Connector_Punctuation", "Pc"},
    {"Dash_Punctuation", "Pd"},
    {"Open_Punctuation", "Ps"},
    {"Close_Punctuation", "Pe"},
    {"Initial_Punctuation", "Pi"},
    {"Final_Punctuation", "Pf"},
    {"Other_Punctuation", "Po"},
    {"Symbol", "S"},
    {"Math_Symbol", "Sm"},
    {"Currency_Symbol", "Sc"},
    {"Modifier_Symbol", "Sk"},
    {"Other_Symbol", "So"},
    {"Separator", "Z"},
    {"Space_Separator", "Zs"},
    {"Line_Separator", "Zl"},
    {"Paragraph_Separator", "Zp"},
    {"Other", "C"},
    {"Control", "Cc"},
    {"cntrl", "Cc"},
    {"Format", "Cf"},
    {"Surrogate", "Cs"},
    {"Private_Use", "Co"},
    {"Unassigned", "Cn"},
};

/* The text ends in a NUL, so looking ahead stops there. It may hold other NULs too. */
struct rewriter {
    const char *at;
    const char *end;
    GString *out;
    bool in_class;
    bool positional;
};

static bool ahead(const struct rewriter *rewriter, const char *prefix)
{
    return strncmp(rewriter->at, prefix, strlen(prefix)) == 0;
}

static bool skip(struct rewriter *rewriter, const char *prefix)
{
    bool found = ahead(rewriter, prefix);
    if (found)
        rewriter->at += strlen(prefix);
    return found;
}

static void copy(struct rewriter *rewriter, size_t length)
{
    length = MIN(length, (size_t)(rewriter->end - rewriter->at));
    g_string_append_len(rewriter->out, rewriter->at, (gssize)length);
    rewriter->at += length;
}

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

/* The code unit of a \uXXXX at `text`, or 0. */
static gunichar code_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return 0;
    gunichar unit = 0;
    for (size_t at = 2; at < strlen("\\uXXXX"); at++) {
        if (!g_ascii_isxdigit(text[at]))
            return 0;
        unit = unit * 16 + (gunichar)g_ascii_xdigit_value(text[at]);
    }
    return unit;
}

static bool rewrite_surrogate_pair(struct rewriter *rewriter)
{
    const size_t width = strlen("\\uXXXX");
    gunichar high = code_unit(rewriter->at);
    gunichar low = high >= 0xd800 && high < 0xdc00 ? code_unit(rewriter->at + width) : 0;
    if (low < 0xdc00 || low >= 0xe000)
        return false;
    g_string_append_printf(rewriter->out, "\\u{%x}",
                           0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
    rewriter->at += 2 * width;
    return true;
}

static void rewrite_property(struct rewriter *rewriter)
{
    copy(rewriter, strlen("\\p{"));
    if (!skip(rewriter, "General_Category="))
        skip(rewriter, "gc=");
    size_t length = strcspn(rewriter->at, "}");
    for (size_t index = 0; index < G_N_ELEMENTS(categories); index++) {
        if (strlen(categories[index][0]) == length && skip(rewriter, categories[index][0])) {
            g_string_append(rewriter->out, categories[index][1]);
            length = 0;
        }
    }
    copy(rewriter, length + 1);
}

static void rewrite_escape(struct rewriter *rewriter)
{
    char letter = rewriter->at[1];
    rewriter->positional |= !rewriter->in_class && is_one_of(letter, "bBAzZG");
    if (skip(rewriter, "\\s"))
        g_string_append(rewriter->out, rewriter->in_class ? SPACES : "[" SPACES "]");
    else if (skip(rewriter, "\\S"))
        g_string_append(rewriter->out, rewriter->in_class ? NON_SPACES : "[^" SPACES "]");
    else if (skip(rewriter, "\\v"))
        g_string_append(rewriter->out, "\\u000b");
    else if (ahead(rewriter, "\\p{") || ahead(rewriter, "\\P{"))
        rewrite_property(rewriter);
    else if (!rewrite_surrogate_pair(rewriter))
        copy(rewriter, 2);
    /* In [\w-.] the hyphen is itself, where PCRE2 sees a bad range. */
    if (rewriter->in_class && is_one_of(letter, "dDwWsSpP") && skip(rewriter, "-"))
        g_string_append(rewriter->out, "\\-");
}

static void rewrite_in_class(struct rewriter *rewriter)
{
    if (ahead(rewriter, "[:")) {
        size_t name = strspn(rewriter->at + 2, "^" G_CSET_a_2_z);
        bool posix = g_str_has_prefix(rewriter->at + 2 + name, ":]");
        copy(rewriter, posix ? name + strlen("[::]") : 1);
    } else if (ahead(rewriter, "-\\") && is_one_of(rewriter->at[2], "dDwWsSpP")) {
        g_string_append_c(rewriter->out, '\\');
        copy(rewriter, 1);
    } else {
        rewriter->in_class = *rewriter->at != ']';
        copy(rewriter, 1);
    }
}

static void rewrite_outside_class(struct rewriter *rewriter)
{
    rewriter->positional |= is_one_of(*rewriter->at, "^$") || ahead(rewriter, "(*") ||
                            (ahead(rewriter, "(?") && is_one_of(rewriter->at[2], "=!<>("));
    rewriter->in_class = *rewriter->at == '[';
    copy(rewriter, 1);
}

GString *ecma_to_pcre(const char *text, size_t length, bool *positional)
{
    struct rewriter rewriter = {.at = text, .end = text + length, .out = g_string_new(NULL)};
    bool ends_in_backslash = false;
    while (rewriter.at < rewriter.end) {
        ends_in_backslash = *rewriter.at == '\\' && rewriter.at + 1 == rewriter.end;
        if (*rewriter.at == '\\')
            rewrite_escape(&rewriter);
        else if (rewriter.in_class)
            rewrite_in_class(&rewriter);
        else
            rewrite_outside_class(&rewriter);
    }
    /* PCRE2 starts no match between CR and LF, unless the pattern names one of them. */
    if (!ends_in_backslash)
        g_string_append(rewriter.out, "\\E\\n{0}");
    *positional = rewriter.positional;
    return rewriter.out;
}
