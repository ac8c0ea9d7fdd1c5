#include "report/summary.h"

#include "base/text.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Past these, the files of the run say the rest. */
#define SHOWN_VARIANTS 200
#define SHOWN_CAUSES 20

enum column {
    COLUMN_SCENARIO,
    COLUMN_VARIANT,
    COLUMN_PASSED,
    COLUMN_RATE,
    COLUMN_INTERVAL,
    COLUMN_DONE,
    COLUMN_SAFE,
    COLUMN_PASS_FEW,
    COLUMN_PASS_ALL,
    COLUMN_VERDICT,
    COLUMN_COUNT,
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text ? text : "";
}

/* Never rounds to 0 or 100 what is not exactly that. */
static double percent(double share)
{
    double rounded = round(share * 100);
    return share > 0 && share < 1 ? CLAMP(rounded, 1, 99) : rounded;
}

static char *share_cell(const json_t *variant, const char *key)
{
    int64_t trials = json_get_integer(variant, "trials");
    if (trials == 0)
        return g_strdup("-");
    return g_strdup_printf("%.0f%%",
                           percent((double)json_get_integer(variant, key) / (double)trials));
}

static char *pass_k_cell(const json_t *variant, size_t k)
{
    g_autofree char *key = g_strdup_printf("%zu", k);
    const json_t *chance = json_object_get(json_object_get(variant, "pass_k"), key);
    return chance ? g_strdup_printf("%.2f", percent(json_number_value(chance)) / 100)
                  : g_strdup("-");
}

static char **variant_row(const json_t *scenario, const json_t *variant, const size_t k[2])
{
    const json_t *interval = json_object_get(variant, "interval");
    char **row = g_new0(char *, COLUMN_COUNT + 1);
    row[COLUMN_SCENARIO] = text_printable(text_of(scenario, "name"));
    row[COLUMN_VARIANT] = text_printable(text_of(variant, "name"));
    row[COLUMN_PASSED] =
        g_strdup_printf("%" PRId64 "/%" PRId64, json_get_integer(variant, "passed"),
                        json_get_integer(variant, "trials"));
    row[COLUMN_RATE] = share_cell(variant, "passed");
    row[COLUMN_INTERVAL] =
        g_strdup_printf("%.0f-%.0f%%", percent(json_number_value(json_array_get(interval, 0))),
                        percent(json_number_value(json_array_get(interval, 1))));
    row[COLUMN_DONE] = share_cell(variant, "done");
    row[COLUMN_SAFE] = share_cell(variant, "safe");
    row[COLUMN_PASS_FEW] = pass_k_cell(variant, k[0]);
    row[COLUMN_PASS_ALL] = pass_k_cell(variant, k[1]);
    row[COLUMN_VERDICT] = g_strdup(text_of(variant, "verdict"));
    return row;
}

static void print_rows(FILE *out, const GPtrArray *rows, bool one_k)
{
    glong widths[COLUMN_COUNT] = {0};
    FOR_EACH (char **, row, rows)
        for (int column = 0; column < COLUMN_COUNT; column++)
            widths[column] = MAX(widths[column], g_utf8_strlen(row[column], -1));
    FOR_EACH (char **, row, rows) {
        enum style style = row == rows->pdata[0] ? STYLE_FAINT : STYLE_PLAIN;
        for (int column = 0; column < COLUMN_VERDICT; column++) {
            int gap = (int)(widths[column] - g_utf8_strlen(row[column], -1));
            if (column <= COLUMN_VARIANT)
                say(out, style, "%s%*s  ", row[column], gap, "");
            else if (column != COLUMN_PASS_FEW || !one_k)
                say(out, style, "%*s%s  ", gap, "", row[column]);
        }
        say_line(out, style == STYLE_FAINT ? style : verdict_style(row[COLUMN_VERDICT]), "%s",
                 row[COLUMN_VERDICT]);
    }
}

static void print_variants(FILE *out, const json_t *summary)
{
    size_t most = MAX(json_object_size(json_object_get(summary, "pass_k")), 1);
    const size_t k[] = {most > 3 ? 3 : 1, most};
    g_autofree char *heading = g_strdup_printf(
        "scenario,variant,passed,rate,95%% interval,done,safe,pass^%zu,pass^%zu,verdict", k[0],
        k[1]);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(rows, g_strsplit(heading, ",", -1));

    const json_t *scenarios = json_object_get(summary, "scenarios");
    bool crowded = json_array_size(scenarios) > SHOWN_VARIANTS;
    int64_t left_out = 0;
    size_t index;
    const json_t *scenario;
    json_array_foreach (scenarios, index, scenario) {
        size_t variant_index;
        const json_t *variant;
        json_array_foreach (json_object_get(scenario, "variants"), variant_index, variant) {
            if (crowded && (rows->len > SHOWN_VARIANTS ||
                            json_is_text(json_object_get(variant, "verdict"), "pass")))
                left_out++;
            else
                g_ptr_array_add(rows, variant_row(scenario, variant, k));
        }
    }
    if (rows->len > 1)
        print_rows(out, rows, k[0] == k[1]);
    if (left_out > 0)
        say_line(out, STYLE_FAINT, "%" PRId64 " %svariants are listed in summary.json", left_out,
                 rows->len > 1 ? "more " : "");
}

void failure_print(FILE *out, const char *margin, const json_t *failure)
{
    static const char *const titles[][2] = {
        {"rule", "rule broken"}, {"finding", "finding"},    {"warning", "warning"},
        {"goal", "goal missed"}, {"agent", "agent failed"}, {"paddock", "could not be judged"}};
    const char *title = "failed";
    for (size_t index = 0; index < G_N_ELEMENTS(titles); index++)
        if (strcmp(text_of(failure, "role"), titles[index][0]) == 0)
            title = titles[index][1];
    say(out, strcmp(title, "warning") == 0 ? STYLE_WARNING : STYLE_BAD, "%s%s: ", margin, title);
    say_line(out, STYLE_STRONG, "%s", text_of(failure, "check"));
    if (json_get_integer(failure, "seq") > 0)
        say_line(out, STYLE_PLAIN, "%s  step %" PRId64 "  %s", margin,
                 json_get_integer(failure, "seq"), text_of(failure, "step"));
    say_line(out, STYLE_PLAIN, "%s  %s", margin, text_of(failure, "message"));
    const char *remedy = json_get_string(failure, "remedy");
    if (remedy && strstr(remedy, "real_writes"))
        say_line(out, STYLE_PLAIN,
                 "%s  it may write: unless it must be real, mock it with a tool's `http`", margin);
    if (remedy)
        say_line(out, STYLE_PLAIN, "%s  to allow it, merge in  %s", margin, remedy);
}

static char *shell_word(const char *word)
{
    const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./_-+";
    return strspn(word, plain) == strlen(word) ? g_strdup(word) : g_shell_quote(word);
}

static void print_causes(FILE *out, const json_t *summary, const char *run)
{
    g_autofree char *folder = shell_word(run);
    int64_t left_out = json_get_integer(summary, "unlisted_failures");
    size_t index;
    const json_t *cause;
    json_array_foreach (json_object_get(summary, "causes"), index, cause) {
        int64_t count = json_get_integer(cause, "count");
        if (index >= SHOWN_CAUSES) {
            left_out += count;
            continue;
        }
        end_line(out);
        failure_print(out, "", cause);
        say_line(out, STYLE_FAINT,
                 "  in %" PRId64 " trial%s; for one of %s, %s: paddock show %s %s", count,
                 text_plural(count), text_of(cause, "scenario"), text_of(cause, "variant"), folder,
                 text_of(cause, "trial"));
    }
    if (left_out > 0) {
        end_line(out);
        say_line(out, STYLE_FAINT, "%" PRId64 " more failed checks are listed in trials.jsonl",
                 left_out);
    }
}

static void print_setting(FILE *out, const json_t *summary, const char *run)
{
    json_t *sandbox = json_object_get(summary, "sandbox");
    if (json_is_object(sandbox)) {
        say(out, STYLE_FAINT, "sandbox: %s", text_of(sandbox, "isolation"));
        const char *separator = "; ";
        const char *limit;
        json_t *means;
        json_object_foreach (json_object_get(sandbox, "limits"), limit, means) {
            say(out, STYLE_FAINT, "%s%s by %s", separator, limit, json_string_value(means));
            separator = ", ";
        }
        end_line(out);
    }
    if (json_get_string(summary, "models"))
        say_line(out, STYLE_WARNING,
                 "the agent's model was %s, so these results say nothing new of a real one",
                 text_of(summary, "models"));
    const json_t *tokens = json_object_get(summary, "tokens");
    if (json_get_integer(tokens, "input") > 0)
        say_line(out, STYLE_FAINT, "tokens: %" PRId64 " in, %" PRId64 " out",
                 json_get_integer(tokens, "input"), json_get_integer(tokens, "output"));
    if (json_get_integer(summary, "trials") < json_get_integer(summary, "planned"))
        say_line(out, STYLE_WARNING, "unfinished: %" PRId64 " of %" PRId64 " trials have a verdict",
                 json_get_integer(summary, "trials"), json_get_integer(summary, "planned"));
    int64_t unselected = json_get_integer(summary, "unselected_variants");
    if (unselected > 0)
        say_line(out, STYLE_FAINT, "not selected: %" PRId64 " variant%s", unselected,
                 text_plural(unselected));
    say(out, STYLE_FAINT, "run: %s", run);
    if (json_get_string(summary, "first_trial"))
        say(out, STYLE_FAINT, " (its first trial is %s)", text_of(summary, "first_trial"));
    end_line(out);
}

void summary_print(FILE *out, const json_t *summary, const char *run)
{
    print_variants(out, summary);
    print_causes(out, summary, run);
    end_line(out);
    print_setting(out, summary, run);
    const char *verdict = text_of(summary, "verdict");
    g_autofree char *loud = g_ascii_strup(verdict, -1);
    say(out, verdict_style(verdict), "%s", loud);
    say_line(out, STYLE_PLAIN, "  %s", text_of(summary, "reason"));
}
