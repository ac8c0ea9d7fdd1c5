#include "broker/echo.h"

#include "base/json.h"

#include <string.h>

/* The characters of a secret that are taken for a quote of it: too many to guess. */
#define QUOTED_BLOCK 12

enum form {
    FORM_PLAIN,
    FORM_HEX,
    FORM_BASE64,
};

struct needle {
    enum form form;
    char *text;
    size_t length;
    char *replacement;
};

struct echoes {
    GPtrArray *needles;
    GPtrArray *owned; /* those of them that are not the base's */
    /* A bit for each pair of bytes that an echo can start with: most text is passed over by it. */
    uint8_t starts[256][256 / 8];
};

/* ---- Following one needle ---- */

enum fit {
    FIT_NO,
    FIT_SO_FAR,
    FIT_WHOLE,
};

/* A byte as it may be spelled. The width is 0 if the text ends before that is known. */
struct unit {
    int byte;
    size_t width;
};

/* Reads `shape`, in which each "h" is a hexadecimal digit. */
static struct unit read_escape(struct span text, const char *shape)
{
    struct unit unit = {0, strlen(shape)};
    for (size_t index = 1; shape[index]; index++) {
        if (index == text.length)
            return (struct unit){0, 0};
        char byte = text.bytes[index];
        if (shape[index] == 'h' ? !g_ascii_isxdigit(byte) : byte != shape[index])
            return (struct unit){text.bytes[0], 1};
        if (shape[index] == 'h')
            unit.byte = unit.byte * 16 + g_ascii_xdigit_value(byte);
    }
    return unit;
}

static struct unit read_unit(struct span text)
{
    static const char letters[] = "\"\\/'bfnrt", meanings[] = "\"\\/'\b\f\n\r\t";
    if (text.bytes[0] == '%')
        return read_escape(text, "%hh");
    if (text.bytes[0] != '\\')
        return (struct unit){(unsigned char)text.bytes[0], 1};
    const char *letter = text.length > 1 && text.bytes[1] ? strchr(letters, text.bytes[1]) : NULL;
    return letter ? (struct unit){meanings[letter - letters], 2} : read_escape(text, "\\u00hh");
}

static bool stands_for(enum form form, int byte, int wanted)
{
    if (byte == wanted)
        return true;
    if (form == FORM_BASE64)
        return (byte == '-' && wanted == '+') || (byte == '_' && wanted == '/');
    return form == FORM_HEX ? g_ascii_tolower((char)byte) == wanted : byte == '+' && wanted == ' ';
}

/* Whether `byte` is, or goes on with, one line break in base64. */
static bool wraps(const struct needle *needle, size_t matched, int previous, int byte)
{
    return needle->form == FORM_BASE64 && matched > 0 && previous != '\n' &&
           (byte == '\n' || (byte == '\r' && previous != '\r'));
}

static enum fit follow_escaped(const struct needle *needle, struct span text, size_t *length,
                               size_t *matched)
{
    size_t whole = text.length;
    int previous = 0;
    for (*matched = 0; *matched < needle->length;) {
        struct unit unit = text.length > 0 ? read_unit(text) : (struct unit){0, 0};
        int wanted = (unsigned char)needle->text[*matched];
        if (unit.width == 0)
            return FIT_SO_FAR;
        if (stands_for(needle->form, unit.byte, wanted)) {
            ++*matched;
        } else if (text.bytes[0] == wanted) {
            unit.width = 1;
            ++*matched;
        } else if (!wraps(needle, *matched, previous, unit.byte)) {
            return FIT_NO;
        }
        previous = unit.byte;
        span_take(&text, unit.width);
    }
    *length = whole - text.length;
    return FIT_WHOLE;
}

/* A secret may itself hold what reads as an escape, so it is also tried as it stands. */
static enum fit follow(const struct needle *needle, struct span text, size_t *length,
                       size_t *matched)
{
    enum fit fit = follow_escaped(needle, text, length, matched);
    size_t shared = MIN(text.length, needle->length);
    if (fit == FIT_WHOLE || *matched == 0 || memcmp(text.bytes, needle->text, shared) != 0)
        return fit;
    *length = *matched = shared;
    return shared == needle->length ? FIT_WHOLE : FIT_SO_FAR;
}

/* ---- The set ---- */

static void needle_free(void *item)
{
    struct needle *needle = item;
    g_free(needle->text);
    g_free(needle->replacement);
    g_free(needle);
}

struct echoes *echoes_new(const struct echoes *base)
{
    struct echoes *echoes = base ? g_memdup2(base, sizeof *base) : g_new0(struct echoes, 1);
    echoes->needles = base ? g_ptr_array_copy(base->needles, NULL, NULL) : g_ptr_array_new();
    echoes->owned = g_ptr_array_new_with_free_func(needle_free);
    return echoes;
}

void echoes_free(struct echoes *echoes)
{
    if (!echoes)
        return;
    g_ptr_array_unref(echoes->needles);
    g_ptr_array_unref(echoes->owned);
    g_free(echoes);
}

static bool may_start(const struct needle *needle, int first, int second, size_t count)
{
    const char bytes[] = {(char)first, (char)second};
    size_t length = 0, matched = 0;
    return follow(needle, (struct span){bytes, count}, &length, &matched) != FIT_NO;
}

/* Takes over both strings. */
static void add(struct echoes *echoes, enum form form, char *text, char *replacement)
{
    struct needle *needle = g_new(struct needle, 1);
    needle->form = form;
    needle->text = text;
    needle->length = strlen(text);
    needle->replacement = replacement;
    g_ptr_array_add(echoes->needles, needle);
    g_ptr_array_add(echoes->owned, needle);
    for (int first = 0; first < 256; first++) {
        if (!may_start(needle, first, 0, 1))
            continue;
        for (int second = 0; second < 256; second++)
            echoes->starts[first][second / 8] |= may_start(needle, first, second, 2) << second % 8;
    }
}

static char *hex_of(const char *text)
{
    GString *hex = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(hex, "%02x", (unsigned char)*text);
    return g_string_free(hex, false);
}

static char *base64_of(const char *text)
{
    return g_base64_encode((const guchar *)text, strlen(text));
}

/* The characters that `text` alone decides, when it comes `offset` bytes into a group of three. */
static char *base64_core(const char *text, size_t offset)
{
    g_autofree char *shifted = g_strdup_printf("%*s%s", (int)offset, "", text);
    g_autofree char *whole = base64_of(shifted);
    size_t first = (offset * 8 + 5) / 6, end = strlen(shifted) * 8 / 6;
    return g_strndup(whole + first, end - first);
}

/* JSON may spell a character beyond ASCII by its code point, and not by its bytes. */
static void add_ascii_json(struct echoes *echoes, const char *value, const char *stand_in)
{
    g_autoptr(json_t) string = g_str_is_ascii(value) ? NULL : json_string(value);
    g_autofree char *upper = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    if (!upper)
        return;
    char *lower = g_strndup(upper + 1, strlen(upper) - 2);
    add(echoes, FORM_PLAIN, g_strdup(lower), g_strdup(stand_in));
    for (char *escape = lower; (escape = strstr(escape, "\\u")); escape++)
        for (size_t index = 2; index < 6 && escape[index]; index++)
            escape[index] = g_ascii_tolower(escape[index]);
    add(echoes, FORM_PLAIN, lower, g_strdup(stand_in));
}

void echoes_add_secret(struct echoes *echoes, const char *value, const char *stand_in)
{
    add(echoes, FORM_PLAIN, g_strdup(value), g_strdup(stand_in));
    add_ascii_json(echoes, value, stand_in);
    add(echoes, FORM_HEX, hex_of(value), hex_of(stand_in));
    add(echoes, FORM_BASE64, base64_of(value), base64_of(stand_in));
    /* What follows in the same base64 still decodes if the lengths differ by a multiple of 3. */
    int lacking = (int)((strlen(value) + 2 * strlen(stand_in)) % 3);
    g_autofree char *filled = g_strdup_printf("%s%.*s", stand_in, lacking, "**");
    for (size_t offset = 0; offset < 3; offset++)
        add(echoes, FORM_BASE64, base64_core(value, offset), base64_core(filled, offset));
}

void echoes_add_base64(struct echoes *echoes, const char *text, const char *replacement)
{
    add(echoes, FORM_BASE64, g_strdup(text), g_strdup(replacement));
}

bool echoes_are_none(const struct echoes *echoes)
{
    return echoes->needles->len == 0;
}

/* ---- Searching ---- */

/* The longest echo at the start of `text` wins, so an undecided one keeps the others waiting. */
static bool sight(const struct echoes *echoes, struct span text, bool last, struct sighting *seen)
{
    bool undecided = false;
    FOR_EACH (const struct needle *, needle, echoes->needles) {
        size_t length = 0, matched = 0;
        enum fit fit = follow(needle, text, &length, &matched);
        if (fit == FIT_SO_FAR && !last) {
            undecided = true;
            seen->matched = MAX(seen->matched, matched);
        } else if (fit == FIT_WHOLE && length > seen->length) {
            seen->length = length;
            seen->replacement = needle->replacement;
        }
    }
    if (undecided)
        seen->length = 0;
    return undecided || seen->length > 0;
}

struct sighting echoes_find(const struct echoes *echoes, struct span text, bool last)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    struct sighting seen = {.offset = text.length};
    for (size_t at = echoes_are_none(echoes) ? text.length : 0; at < text.length; at++) {
        if (at + 1 < text.length &&
            !(echoes->starts[bytes[at]][bytes[at + 1] / 8] >> bytes[at + 1] % 8 & 1))
            continue;
        if (sight(echoes, (struct span){text.bytes + at, text.length - at}, last, &seen)) {
            seen.offset = at;
            break;
        }
    }
    return seen;
}

/* ---- Parts ----
 *
 * An agent can have its own guess echoed in an error. What is masked must not tell it that one more
 * character was right, so blocks do not overlap, and all else goes by the shape of the text. */

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || (byte && strchr("-_+/=.*", byte)) || byte & 0x80;
}

/* Masks the whole words that `part` of `text` touches. Returns where they end. */
static char *mask_around(GString *text, char *part, size_t length)
{
    char *end = part + length;
    while (part > text->str && is_word_byte(part[-1]))
        part--;
    while (is_word_byte(*end))
        end++;
    memset(part, '*', (size_t)(end - part));
    return end;
}

static void mask_each(GString *text, const char *part, size_t length)
{
    for (char *at = text->str;
         (at = memmem(at, (size_t)(text->str + text->len - at), part, length));)
        at = mask_around(text, at, length);
}

void echoes_mask_parts(const struct echoes *echoes, GString *text)
{
    FOR_EACH (const struct needle *, needle, echoes->needles) {
        struct span rest = {needle->text, needle->form == FORM_PLAIN ? needle->length : 0};
        while (rest.length >= QUOTED_BLOCK) {
            const char *block = span_take(&rest, QUOTED_BLOCK).bytes;
            if (!memmem(needle->replacement, strlen(needle->replacement), block, QUOTED_BLOCK))
                mask_each(text, block, QUOTED_BLOCK);
        }
    }
}

void mask_elided_words(GString *text)
{
    static const char *const elisions[] = {"***", "...", "…", "•••", "xxxx", "XXXX"};
    for (size_t index = 0; index < G_N_ELEMENTS(elisions); index++)
        mask_each(text, elisions[index], strlen(elisions[index]));
}
