#include "agent/aside.h"

#include "net/loop.h"

#define LATE "gave no answer in " G_STRINGIFY(LIMIT_ASIDE_SECONDS) " s"

struct aside {
    struct session *session;
    enum asker asker;
    struct event *deadline;
    bool is_late;
    turn_callback *callback;
    void *context;
};

static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct aside *aside = context;
    struct session *session = aside->session;
    aside->is_late = true;
    g_autoptr(GError) error = NULL;
    fail_system(&error, "the %s " LATE, aside->asker == ASKER_USER ? "simulated user" : "judge");
    session_fail(session, error);
    /* A session that had halted before the judge was asked does not do so again. */
    session_close(session);
}

static void on_turn(json_t *turn, const char *problem, void *context)
{
    g_autofree struct aside *aside = context;
    event_free(aside->deadline);
    aside->callback(turn, aside->is_late ? "its model " LATE : problem, aside->context);
}

void aside_ask(struct session *session, enum asker asker, const struct model_choice *model,
               const json_t *conversation, turn_callback *callback, void *context)
{
    struct aside *aside = g_new(struct aside, 1);
    *aside = (struct aside){
        session, asker,
        loop_after(session_host(session)->loop, LIMIT_ASIDE_SECONDS * 1000LL, on_deadline, aside),
        .callback = callback, .context = context};
    session_ask(session, asker, model, conversation, on_turn, aside);
}
