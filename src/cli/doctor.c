#include "sandbox/doctor.h"
#include "cli/command.h"
#include "report/terminal.h"

static void print_diagnosis(const struct diagnosis *diagnosis, void *context G_GNUC_UNUSED)
{
    static const struct {
        const char *word;
        enum style style;
    } marks[] = {[HEALTH_OK] = {"ok", STYLE_GOOD},
                 [HEALTH_WEAKER] = {"weaker", STYLE_WARNING},
                 [HEALTH_BROKEN] = {"broken", STYLE_BAD}};
    say(stdout, marks[diagnosis->health].style, "%-7s", marks[diagnosis->health].word);
    say_line(stdout, STYLE_PLAIN, "%s: %s", diagnosis->subject, diagnosis->detail);
    if (diagnosis->fix)
        say_block(stdout, STYLE_PLAIN, "         ", diagnosis->fix);
    /* The next probe forks, and its child must not inherit this line. */
    (void)fflush(stdout);
}

static int examine(const struct arguments *arguments G_GNUC_UNUSED, GError **error)
{
    if (!sandbox_diagnose(print_diagnosis, NULL))
        fail_system(error, "no sandbox can be made here, so no agent will be run");
    return 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .purpose = "Try each part of the sandbox on this machine, and say how to fix what is missing",
    .run = examine,
};
