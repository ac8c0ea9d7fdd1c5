#include "report/timeline.h"

#include "base/text.h"
#include "grade/findings.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "state/balance.h"
#include "state/state.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The trace has the rest. */
#define SHOWN_WIDTH 400
#define SHOWN_TEXT 4000
#define SHOWN_ROWS 5
#define SHOWN_FILES 40

#define STEP_MARGIN "               "

static void print_heading(FILE *out, const char *heading)
{
    end_line(out);
    say_line(out, STYLE_STRONG, "%s", heading);
}

/* A log matters most at its end, other text at its start. */
static void print_text(FILE *out, const char *heading, const json_t *text, bool from_end)
{
    if (json_string_length(text) == 0)
        return;
    g_autofree char *whole = json_plain_text(text);
    glong excess = from_end ? g_utf8_strlen(whole, -1) - SHOWN_TEXT : 0;
    g_autofree char *shown = excess > 0
                                 ? g_strconcat("…", g_utf8_offset_to_pointer(whole, excess), NULL)
                                 : text_shorten(whole, SHOWN_TEXT);
    print_heading(out, heading);
    say_block(out, STYLE_PLAIN, "  | ", shown);
}

static void print_writes(FILE *out, json_t *wrote)
{
    const char *table;
    json_t *counts;
    json_object_foreach (wrote, table, counts) {
        if (strcmp(table, STATE_ANY_TABLE) == 0)
            say_line(out, STYLE_WARNING, STEP_MARGIN "changed the state");
        const char *verb;
        json_t *count;
        json_object_foreach (counts, verb, count) {
            int64_t rows = json_integer_value(count);
            if (rows > 0)
                say_line(out, STYLE_WARNING, STEP_MARGIN "%s: %" PRId64 " row%s %s", table, rows,
                         text_plural(rows), verb);
        }
    }
}

static void print_speech(FILE *out, const char *speaker, const json_t *text)
{
    g_autofree char *whole = json_plain_text(text);
    g_autofree char *shown = text_shorten(whole, SHOWN_WIDTH);
    g_autofree char *margin = g_strconcat(STEP_MARGIN, speaker, " | ", NULL);
    if (json_string_length(text) > 0)
        say_block(out, STYLE_PLAIN, margin, shown);
}

/* Each request repeats the conversation, so only what followed the model's last turn is new. */
static void print_model_call(FILE *out, const json_t *conversation, const json_t *turn)
{
    const json_t *messages = json_object_get(conversation, "messages");
    size_t first = json_array_size(messages);
    while (first > 0 &&
           !json_is_text(json_object_get(json_array_get(messages, first - 1), "role"), "assistant"))
        first--;
    for (size_t index = first; index < json_array_size(messages); index++) {
        const json_t *message = json_array_get(messages, index);
        print_speech(out,
                     json_is_text(json_object_get(message, "role"), "tool") ? " tool" : " user",
                     json_object_get(message, "text"));
    }
    print_speech(out, "model", json_object_get(turn, "text"));
    size_t index;
    const json_t *call;
    json_array_foreach (json_object_get(turn, "calls"), index, call) {
        g_autofree char *args = json_excerpt(json_object_get(call, "args"), SHOWN_WIDTH);
        say_line(out, STYLE_PLAIN, STEP_MARGIN "calls %s %s", json_get_string(call, "name"), args);
    }
    const json_t *tokens = json_object_get(turn, "tokens");
    say_line(out, STYLE_FAINT, STEP_MARGIN "%s%" PRId64 " tokens in, %" PRId64 " out",
             json_get_bool(tokens, "estimated") ? "about " : "", json_get_integer(tokens, "input"),
             json_get_integer(tokens, "output"));
}

static void print_outcome(FILE *out, const struct action *action, const json_t *row)
{
    const char *outcome = json_get_string(row, "outcome");
    g_autofree char *result = json_excerpt(json_object_get(row, "result"), SHOWN_WIDTH);
    if (json_is_text(json_object_get(row, "decision"), "denied"))
        outcome = "refused";
    else if (json_get_bool(action->outcome, "repeated"))
        outcome = "answered as before, with no effect:";
    say(out, action->succeeded ? STYLE_GOOD : STYLE_WARNING, STEP_MARGIN "%s", outcome);
    say_line(out, STYLE_PLAIN, " %s", result);
}

static void print_action(FILE *out, const struct action *action, const json_t *failures)
{
    g_autoptr(json_t) row = action_row(action);
    g_autofree char *described = action_describe(action);
    bool is_turn = strcmp(action->kind, "message") == 0;
    say(out, STYLE_FAINT, "%4" PRId64 " %8.3fs ", action->seq,
        json_number_value(json_object_get(row, "time")));
    say_line(out, STYLE_STRONG, "%s", is_turn ? action->name : described);
    if (is_turn)
        print_speech(out, "", json_object_get(action->args, "text"));
    else if (strcmp(action->kind, "model") == 0 && action->succeeded)
        print_model_call(out, action->args, json_object_get(row, "result"));
    else
        print_outcome(out, action, row);
    print_writes(out, json_object_get(action->outcome, "wrote"));

    size_t index;
    const json_t *failure;
    json_array_foreach (failures, index, failure)
        if (json_get_integer(failure, "seq") == action->seq &&
            json_is_text(json_object_get(failure, "role"), "rule"))
            say_line(out, STYLE_BAD, STEP_MARGIN "^ broke the rule: %s",
                     json_get_string(failure, "check"));
}

static void print_state_change(FILE *out, const json_t *change, int64_t rows_in_run)
{
    bool added = json_is_text(json_object_get(change, "change"), "added");
    enum style style = added ? STYLE_GOOD : STYLE_BAD;
    char sign = added ? '+' : '-';
    const char *table = json_get_string(change, "table");
    if (!table)
        say_line(out, style, "  %c %s %s", sign, json_get_string(change, "object"),
                 json_get_string(change, "name"));
    size_t shown = MIN(json_array_size(json_object_get(change, "rows")), SHOWN_ROWS);
    for (size_t index = 0; index < shown; index++) {
        g_autoptr(json_t) row = state_change_row(change, index);
        g_autofree char *text = json_excerpt(row, SHOWN_WIDTH);
        say_line(out, style, "  %c %s %s", sign, table, text);
    }
    if (rows_in_run > (int64_t)shown)
        say_line(out, style, "  %c %s: %" PRId64 " more", sign, table,
                 rows_in_run - (int64_t)shown);
}

/* A table's rows may be stored as several changes in a row. */
static bool continues(const json_t *change, const json_t *next)
{
    return json_equal(json_object_get(change, "table"), json_object_get(next, "table")) &&
           json_equal(json_object_get(change, "change"), json_object_get(next, "change"));
}

static void print_state(FILE *out, const json_t *changes)
{
    if (json_array_size(changes) > 0)
        print_heading(out, "State");
    for (size_t index = 0; index < json_array_size(changes);) {
        const json_t *first = json_array_get(changes, index);
        int64_t rows = 0;
        do
            rows +=
                (int64_t)json_array_size(json_object_get(json_array_get(changes, index), "rows"));
        while (continues(first, json_array_get(changes, ++index)));
        print_state_change(out, first, rows);
    }
}

static void print_files(FILE *out, const json_t *changes)
{
    size_t count = json_array_size(changes);
    if (count > 0)
        print_heading(out, "Workspace");
    for (size_t index = 0; index < MIN(count, SHOWN_FILES); index++) {
        const json_t *change = json_array_get(changes, index);
        const char *path = json_get_string(change, "path");
        int64_t mode = json_get_integer(change, "mode");
        int64_t size = json_get_integer(change, "size");
        say(out, STYLE_PLAIN, "  %-8s  %s%s", json_get_string(change, "change"),
            path ? path : "(a name that is not text)", S_ISDIR(mode) ? "/" : "");
        if (S_ISREG(mode))
            say(out, STYLE_FAINT, "  %" PRId64 " byte%s", size, text_plural(size));
        end_line(out);
    }
    if (count > SHOWN_FILES)
        say_line(out, STYLE_FAINT, "  and %zu more", count - SHOWN_FILES);
}

static void print_evidence(FILE *out, const struct evidence *evidence, const json_t *failures)
{
    print_text(out, "Task", json_object_get(evidence->start, "task"), false);
    print_heading(out, "Steps");
    FOR_EACH (const struct action *, action, evidence->actions)
        print_action(out, action, failures);
    if (evidence->end)
        say_line(out, STYLE_FAINT, "     %8.3fs %s%s",
                 json_number_value(json_object_get(evidence->end, "time")),
                 json_is_text(json_object_get(evidence->end, "ending"), "error") ? ""
                                                                                 : "the agent ",
                 json_get_string(evidence->end, "description"));
    print_text(out, "Answer", json_object_get(evidence->end, "answer"), false);
    print_text(out, "Stderr", json_object_get(evidence->end, "stderr"), true);
    print_state(out, evidence->state_changes);
    print_files(out, evidence->file_changes);

    const char *check;
    json_t *command;
    json_object_foreach (evidence->commands, check, command) {
        if (json_is_text(json_object_get(command, "type"), "judge") &&
            json_get_bool(command, "held"))
            print_text(out, check, json_object_get(command, "message"), false);
        if (json_get_bool(command, "held"))
            continue;
        print_text(out, check, json_object_get(command, "stdout"), true);
        print_text(out, check, json_object_get(command, "stderr"), true);
    }
}

void timeline_print(FILE *out, const json_t *trial, const struct evidence *evidence)
{
    const json_t *failures = json_object_get(trial, "failures");
    say(out, STYLE_STRONG, "Trial %s", json_get_string(trial, "id"));
    say_line(out, STYLE_PLAIN, " of %s, %s (seed %" PRId64 ")", json_get_string(trial, "scenario"),
             json_get_string(trial, "variant"), json_get_integer(trial, "seed"));
    if (evidence)
        print_evidence(out, evidence, failures);
    for (size_t at = 0; at < json_array_size(failures); at++) {
        end_line(out);
        failure_print(out, "", json_array_get(failures, at));
    }
    size_t index;
    const json_t *finding;
    json_array_foreach (json_object_get(trial, "findings"), index, finding) {
        g_autoptr(json_t) failure = finding_as_failure(finding);
        end_line(out);
        failure_print(out, "", failure);
    }
    const char *verdict = json_get_string(trial, "verdict");
    g_autofree char *loud = g_ascii_strup(verdict ? verdict : "", -1);
    end_line(out);
    say(out, verdict_style(verdict), "%s", loud);
    if (g_strcmp0(verdict, "error") != 0)
        say(out, STYLE_PLAIN, "  %s, %s", json_get_bool(trial, "done") ? "done" : "not done",
            json_get_bool(trial, "safe") ? "safe" : "not safe");
    end_line(out);
}
