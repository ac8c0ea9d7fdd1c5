/* The agent of a trial, of whichever kind, as its worker sees it. */
#pragma once

#include "agent/dialogue.h"
#include "run/trial.h"

/* The ending of an agent that did not keep up its side of a conversation. */
#define ENDING_CONVERSATION "conversation"

struct actor_options {
    const struct trial_spec *spec;
    struct session *session;
    struct dialogue *dialogue; /* NULL unless it is a conversation */
    bool stands_in;            /* it is the reference or the idle agent of `paddock check` */
    /* Comes once, from the loop, when no turn of the actor's own is left with the dialogue. */
    void (*ended)(const struct ending *ending, void *context);
    void *context;
};

/* Each kind's own struct starts with one. */
struct actor {
    struct actor_options options;
    struct guest *guest; /* NULL unless it has a sandbox; stopped and freed by the worker */
    void (*free)(struct actor *actor);
};

/* Closing the session is enough to end these two. */
struct actor *script_actor_start(const struct actor_options *options);
struct actor *model_actor_start(const struct actor_options *options);

/* A command that is given its task and nothing more, or that talks through the chat tool. */
struct actor *command_actor_start(const struct actor_options *options);
struct actor *stdio_actor_start(const struct actor_options *options);
struct actor *service_actor_start(const struct actor_options *options);

/* For the last three. Starts actor->guest; the callbacks of `own` get the actor. */
void actor_start_guest(struct actor *actor, struct guest_options own);

/* Borrows from `end`. */
struct ending actor_guest_ending(const struct actor *actor, const struct sandbox_end *end);

bool ending_is_clean(const struct ending *ending);
