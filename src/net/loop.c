#include "net/loop.h"

#include <signal.h>

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

static struct event_base *loop_with(int features)
{
    struct event_config *config = event_config_new();
    event_config_require_features(config, features);
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    struct event_base *loop = event_base_new_with_config(config);
    event_config_free(config);
    g_assert(loop);
    return loop;
}

struct event_base *loop_new(void)
{
    return loop_with(0);
}

struct event_base *loop_new_for_files(void)
{
    return loop_with(EV_FEATURE_FDS);
}

void loop_run(struct event_base *loop, const bool *done)
{
    while (!*done)
        if (event_base_loop(loop, EVLOOP_ONCE) != 0 && !*done)
            g_error("the event loop has nothing to wait for");
}

struct event *loop_after(struct event_base *loop, int64_t milliseconds, event_callback_fn callback,
                         void *context)
{
    struct event *timer = evtimer_new(loop, callback, context);
    evtimer_add(timer, (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
    return timer;
}

GPtrArray *loop_on_interrupt(struct event_base *loop, event_callback_fn callback, void *context)
{
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    for (size_t index = 0; index < G_N_ELEMENTS(interrupts); index++) {
        struct sigaction inherited;
        sigaction(interrupts[index], NULL, &inherited);
        if (interrupts[index] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue; /* started by nohup */
        struct event *event = evsignal_new(loop, interrupts[index], callback, context);
        evsignal_add(event, NULL);
        g_ptr_array_add(events, event);
    }
    return events;
}

void ignore_interrupts(void)
{
    for (size_t index = 0; index < G_N_ELEMENTS(interrupts); index++)
        sigaction(interrupts[index], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}
