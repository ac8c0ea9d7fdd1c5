/* Splits text into plain pieces and ${NAME} placeholders. */
#pragma once

#include "base/base.h"

#define CASE_PLACEHOLDER "case."

struct piece {
    const char *start; /* in the text: plain characters, or a placeholder's name */
    size_t length;
    bool is_placeholder;
};

/* Reads the piece at *text and moves past it. False at the end. "$${" gives a plain "${", and so
 * does a "${" that no "}" follows. */
bool piece_next(const char **text, struct piece *piece);

/* A new copy of the name if `text` is one placeholder and nothing else, or NULL. */
char *placeholder_alone(const char *text);

/* The column that a placeholder's name stands for, or NULL if it does not start with "case.". */
const char *placeholder_column(const char *name);
