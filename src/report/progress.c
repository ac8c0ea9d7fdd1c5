#include "report/progress.h"

#include "base/text.h"
#include "report/terminal.h"

#include <inttypes.h>

#define BAR_WIDTH 24
#define REDRAW_MICROSECONDS 50000
#define CLEAR_LINE "\r\033[K"

static void draw(struct progress *progress, int64_t now)
{
    g_autoptr(GString) line = g_string_new(CLEAR_LINE "[");
    for (int64_t cell = 0; cell < BAR_WIDTH; cell++)
        g_string_append_c(line,
                          cell < progress->finished * BAR_WIDTH / progress->planned ? '#' : '.');
    g_string_append_printf(line, "] %" PRId64 "/%" PRId64, progress->finished, progress->planned);
    if (progress->failed > 0)
        g_string_append_printf(line, ", %" PRId64 " failed", progress->failed);
    if (progress->errors > 0)
        g_string_append_printf(line, ", %" PRId64 " error%s", progress->errors,
                               text_plural(progress->errors));
    if (progress->finished > 0) {
        double each = (double)(now - progress->began) / G_USEC_PER_SEC / (double)progress->finished;
        int64_t left = (int64_t)(each * (double)(progress->planned - progress->finished));
        g_string_append_printf(line, ", %" PRId64 ":%02" PRId64 " left", left / 60, left % 60);
    }
    (void)fputs(line->str, stderr);
    progress->drawn = now;
}

struct progress progress_start(int64_t planned)
{
    struct progress progress = {
        .shown = is_live_terminal(stderr), .planned = planned, .began = g_get_monotonic_time()};
    if (progress.shown)
        draw(&progress, progress.began);
    return progress;
}

void progress_add(struct progress *progress, const json_t *trial)
{
    progress->finished++;
    progress->failed += json_is_text(json_object_get(trial, "verdict"), "fail");
    progress->errors += json_is_text(json_object_get(trial, "verdict"), "error");
    int64_t now = g_get_monotonic_time();
    /* Slow trials often end together, and each must then be shown. */
    bool slow = (now - progress->began) / progress->finished > REDRAW_MICROSECONDS / 4;
    if (progress->shown && (slow || now - progress->drawn > REDRAW_MICROSECONDS))
        draw(progress, now);
}

void progress_notify(const char *text)
{
    if (is_live_terminal(stderr))
        (void)fputs(CLEAR_LINE, stderr);
    say_line(stderr, STYLE_WARNING, "%s", text);
}

void progress_end(const struct progress *progress)
{
    if (progress->shown)
        (void)fputs(CLEAR_LINE, stderr);
}
