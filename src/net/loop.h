/* Event loops, timers and the signals that ask Paddock to stop. */
#pragma once

#include "base/base.h"

#include <event2/event.h>

typedef struct event_base event_loop;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(event_loop, event_base_free)

/* For sockets and pipes. A forked child must make its own. */
struct event_base *loop_new(void);

/* Slower, but it can watch any file, as stdin may be. */
struct event_base *loop_new_for_files(void);

/* Runs until *done is true. */
void loop_run(struct event_base *loop, const bool *done);

/* Calls back once, unless it is given to event_free() first, which it must be in the end. */
struct event *loop_after(struct event_base *loop, int64_t milliseconds, event_callback_fn callback,
                         void *context);

/* Calls back at each SIGINT, SIGTERM or SIGHUP, until the array is unreferenced. */
GPtrArray *loop_on_interrupt(struct event_base *loop, event_callback_fn callback, void *context);

/* For a child whose parent passes interruptions on. */
void ignore_interrupts(void);
