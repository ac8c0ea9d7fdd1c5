/* Checks on the answer, on files, and on what a check's own program found. */
#include "grade/judge.h"

/* `text` is a JSON string, or NULL if there is none. */
static bool judge_text(struct judging *judging, const struct check *check, const json_t *text)
{
    enum matcher_subject subject = value_matcher_subject(check->value);
    g_autoptr(json_t) parsed =
        text && subject != SUBJECT_TEXT && subject != SUBJECT_ANY
            ? json_parse(json_string_value(text), json_string_length(text), NULL)
            : NULL;
    g_autofree char *reason = NULL;
    if (value_matcher_test(check->value, parsed ? parsed : text, &reason) == MATCH_YES)
        return true;
    return judge_against(judging, NULL, "%s%s", text ? "" : "there is no such file: ", reason);
}

bool judge_answer(struct judging *judging, const struct check *check)
{
    const json_t *answer = json_object_get(judging->evidence->end, "answer");
    if (!json_is_string(answer))
        return judge_against(judging, NULL, "no answer was given");
    return judge_text(judging, check, answer);
}

bool judge_file(struct judging *judging, const struct check *check)
{
    const json_t *file = json_object_get(judging->evidence->files, check->text);
    if (!file)
        return fail_system(&judging->error, "the file was not stored");
    const char *problem = json_get_string(file, "problem");
    if (problem)
        return judge_against(judging, NULL, "%s", problem);
    const json_t *text = json_object_get(file, "text");
    if (!text || !g_str_has_suffix(json_string_value(text), "\n") ||
        value_matcher_wants_line_end(check->value))
        return judge_text(judging, check, text);
    /* Most programs end a file with a line break, which `is: done` does not mean to rule out. */
    g_autoptr(json_t) line = json_stringn(json_string_value(text), json_string_length(text) - 1);
    return judge_text(judging, check, line);
}

bool judge_command(struct judging *judging, const struct check *check)
{
    const json_t *ended = json_object_get(judging->evidence->commands, check->name);
    if (!ended)
        return fail_system(&judging->error, "its program was not run");
    return json_get_bool(ended, "held") ||
           judge_against(judging, NULL, "%s", json_get_string(ended, "message"));
}
