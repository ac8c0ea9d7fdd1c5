/* The only way that text reaches a person's terminal. Nothing given to it can steer the terminal.
 */
#pragma once

#include "base/base.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
};

/* Prints within one line: control codes and line breaks become visible escapes. Colour is used on
 * a terminal, unless NO_COLOR is set. */
void say(FILE *out, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, and ends the line. */
void say_line(FILE *out, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void end_line(FILE *out);

/* Prints each line of `text` after `margin`, so that none can pass for Paddock's own. */
void say_block(FILE *out, enum style style, const char *margin, const char *text);

/* Whether `out` is a terminal that can redraw a line. */
bool is_live_terminal(FILE *out);

enum style verdict_style(const char *verdict);
