#include "grade/grade.h"
#include "run/actor.h"

#include <string.h>

struct command_actor {
    struct actor actor;
    struct ending ending;
};

static const char *const ending_names[] = {
    [SANDBOX_EXITED] = ENDING_EXIT,    [SANDBOX_SIGNALLED] = "signal",
    [SANDBOX_TIME] = "time",           [SANDBOX_MEMORY] = "memory",
    [SANDBOX_PROCESSES] = "processes", [SANDBOX_DISK] = "disk",
    [SANDBOX_OUTPUT] = "output",       [SANDBOX_STOPPED] = "stopped",
    [SANDBOX_FAILED] = ENDING_ERROR,
};

void actor_start_guest(struct actor *actor, struct guest_options own)
{
    own.session = actor->options.session;
    own.host = session_host(own.session);
    own.scenario = session_scenario(own.session);
    own.seed = actor->options.spec->seed;
    own.context = actor;
    actor->guest = guest_start(&own);
}

struct ending actor_guest_ending(const struct actor *actor, const struct sandbox_end *end)
{
    bool was_made = guest_workspace(actor->guest) >= 0;
    return (struct ending){.name = ending_names[end->reason],
                           .status = end->status,
                           .description = end->description,
                           .log = span_of_string(end->err),
                           .guest = was_made ? actor->guest : NULL};
}

bool ending_is_clean(const struct ending *ending)
{
    return strcmp(ending->name, ENDING_EXIT) == 0 && ending->status == 0;
}

static void conclude(const char *text G_GNUC_UNUSED, void *context)
{
    const struct command_actor *command = context;
    command->actor.options.ended(&command->ending, command->actor.options.context);
}

/* What it prints is its closing turn, even if the user has left, so that no rule misses it. */
static void on_end(const struct sandbox_end *end, void *context)
{
    struct command_actor *command = context;
    struct dialogue *dialogue = command->actor.options.dialogue;
    command->ending = actor_guest_ending(&command->actor, end);
    g_autofree char *printed =
        dialogue ? g_strstrip(g_utf8_make_valid(end->out->str, (gssize)end->out->len)) : NULL;
    if (!dialogue || *printed)
        command->ending.answer = span_of_string(end->out);
    if (!ending_is_clean(&command->ending))
        session_close(command->actor.options.session);
    if (dialogue && *printed)
        dialogue_say(dialogue, printed, conclude, command);
    else
        conclude(NULL, command);
}

static void free_command(struct actor *actor)
{
    g_free(actor);
}

struct actor *command_actor_start(const struct actor_options *options)
{
    struct command_actor *command = g_new(struct command_actor, 1);
    *command = (struct command_actor){.actor = {*options, .free = free_command}};
    actor_start_guest(&command->actor, (struct guest_options){.input = -1, .ended = on_end});
    return &command->actor;
}
