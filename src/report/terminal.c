#include "report/terminal.h"

#include "base/text.h"

#include <unistd.h>

bool is_live_terminal(FILE *out)
{
    return isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

G_GNUC_PRINTF(3, 0)
static void say_list(FILE *out, enum style style, const char *format, va_list arguments)
{
    static const char *const codes[] = {[STYLE_STRONG] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_BAD] = "31",
                                        [STYLE_WARNING] = "33"};
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = text_printable(text);
    const char *no_colour = g_getenv("NO_COLOR");
    if (style != STYLE_PLAIN && !(no_colour && *no_colour) && is_live_terminal(out))
        (void)fprintf(out, "\033[%sm%s\033[0m", codes[style], shown);
    else
        (void)fputs(shown, out);
}

void say(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(out, style, format, arguments);
    va_end(arguments);
}

void say_line(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(out, style, format, arguments);
    va_end(arguments);
    end_line(out);
}

void end_line(FILE *out)
{
    (void)fputc('\n', out);
}

void say_block(FILE *out, enum style style, const char *margin, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (**line || line[1]); line++) {
        say(out, STYLE_FAINT, "%s", margin);
        say_line(out, style, "%s", *line);
    }
}

enum style verdict_style(const char *verdict)
{
    if (g_strcmp0(verdict, "pass") == 0)
        return STYLE_GOOD;
    return g_strcmp0(verdict, "fail") == 0 ? STYLE_BAD : STYLE_WARNING;
}
