#include "scenario/placeholder.h"

#include <string.h>

bool piece_next(const char **text, struct piece *piece)
{
    const char *at = *text;
    if (!*at)
        return false;
    if (strncmp(at, "$${", 3) == 0) {
        *piece = (struct piece){at + 1, 2, false};
        *text = at + 3;
    } else if (strncmp(at, "${", 2) == 0) {
        size_t length = strcspn(at, "}");
        *piece = at[length] ? (struct piece){at + 2, length - 2, true}
                            : (struct piece){at, length, false};
        *text = at + length + piece->is_placeholder;
    } else {
        *piece = (struct piece){at, 1 + strcspn(at + 1, "$"), false};
        *text = at + piece->length;
    }
    return true;
}

char *placeholder_alone(const char *text)
{
    struct piece piece;
    bool alone = piece_next(&text, &piece) && piece.is_placeholder && !*text;
    return alone ? g_strndup(piece.start, piece.length) : NULL;
}

const char *placeholder_column(const char *name)
{
    return g_str_has_prefix(name, CASE_PLACEHOLDER) ? name + strlen(CASE_PLACEHOLDER) : NULL;
}
