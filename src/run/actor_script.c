/* In a conversation, each of a script's answers is a turn. It runs to its end whatever the user
 * does, as it does when it is a reference whose state is wanted. */
#include "agent/script.h"
#include "grade/grade.h"
#include "run/actor.h"

struct script_actor {
    struct actor actor;
    struct script *script;
    bool has_answered;
};

static void on_user_turn(const char *text G_GNUC_UNUSED, void *context)
{
    const struct script_actor *actor = context;
    script_resume(actor->script);
}

static void on_answer(const char *text, void *context)
{
    struct script_actor *actor = context;
    actor->has_answered = true;
    dialogue_say(actor->actor.options.dialogue, text, on_user_turn, actor);
}

/* A stand-in with no words hears the user out. If it left instead, doing nothing would fail for
 * that alone, and `paddock check` would miss goals that need no work. */
static bool listens_on(const struct script_actor *actor)
{
    const struct actor_options *options = &actor->actor.options;
    return options->dialogue && options->stands_in && !actor->has_answered &&
           !dialogue_is_finished(options->dialogue) && !session_is_closed(options->session);
}

static void on_end(void *context)
{
    struct script_actor *actor = context;
    const struct actor_options *options = &actor->actor.options;
    if (listens_on(actor)) {
        dialogue_say(options->dialogue, "", on_user_turn, actor);
        return;
    }
    struct ending ending = {ENDING_EXIT, .description = "came to the end of its script"};
    if (!options->dialogue)
        ending.answer = span_of_text(script_answer(options->spec->entry.script));
    options->ended(&ending, options->context);
}

static void free_script_actor(struct actor *actor)
{
    script_free(((struct script_actor *)actor)->script);
    g_free(actor);
}

struct actor *script_actor_start(const struct actor_options *options)
{
    struct script_actor *actor = g_new(struct script_actor, 1);
    *actor = (struct script_actor){
        .actor = {*options, .free = free_script_actor},
        .script = script_start(session_host(options->session)->loop, options->session,
                               options->spec->entry.script, on_end, actor)};
    if (options->dialogue)
        script_on_answer(actor->script, on_answer);
    return &actor->actor;
}
