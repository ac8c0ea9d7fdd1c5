/* `chat: stdio`: each turn is one line, on the command's stdin or from its stdout. */
#include "base/text.h"
#include "run/actor.h"
#include "seam/talk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct stdio_actor {
    struct actor actor;
    int input;     /* this end of its stdin, until the user has left and all is sent */
    int their_end; /* kept to see whether the agent has read its turn */
    struct event *has_room;
    GString *unsent;
    GQueue turn_lengths;
    bool user_has_left;

    GString *out, *err;
    size_t taken;    /* of `out`, as turns */
    size_t searched; /* there is no line break between `taken` and here */
    bool flooded;
    bool awaits_user;
    const struct sandbox_end *end;
};

static void send_more(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct stdio_actor *chat = context;
    if (chat->input < 0)
        return;
    ssize_t count = write(chat->input, chat->unsent->str, chat->unsent->len);
    if (count > 0)
        g_string_erase(chat->unsent, 0, count);
    if (chat->unsent->len > 0) {
        event_add(chat->has_room, NULL);
    } else if (chat->user_has_left) {
        event_del(chat->has_room);
        fd_close(&chat->input);
    }
}

/* All that some language's line reader splits on. */
static bool breaks_line(gunichar character)
{
    return (character >= '\n' && character <= '\r') || (character >= 0x1c && character <= 0x1e) ||
           character == 0x85 || character == 0x2028 || character == 0x2029;
}

static void send_turn(struct stdio_actor *chat, const char *turn)
{
    g_autofree char *text = g_strstrip(g_strdup(turn));
    size_t before = chat->unsent->len;
    bool in_break = false;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!breaks_line(character) || !in_break)
            g_string_append_unichar(chat->unsent, breaks_line(character) ? ' ' : character);
        in_break = breaks_line(character);
    }
    g_string_append_c(chat->unsent, '\n');
    g_queue_push_tail(&chat->turn_lengths, GSIZE_TO_POINTER(chat->unsent->len - before));
    send_more(-1, 0, chat);
}

/* A new line that has not been taken, or NULL. The last one needs no line break. */
static char *take_line(struct stdio_actor *chat)
{
    struct span rest = span_of_string(chat->out);
    span_take(&rest, chat->searched);
    struct span before;
    bool is_whole = span_cut(&rest, '\n', &before);
    chat->searched = chat->out->len - (is_whole ? rest.length : 0);
    if (chat->searched == chat->taken || (!is_whole && !chat->end))
        return NULL;
    char *line =
        g_utf8_make_valid(&chat->out->str[chat->taken], (gssize)(chat->searched - chat->taken));
    chat->taken = chat->searched;
    return g_strchomp(line);
}

static void conclude(struct stdio_actor *chat)
{
    g_autofree char *limit = text_size(LIMIT_STDOUT_BYTES);
    g_autofree char *flooded = g_strconcat("went past its stdout limit of ", limit, NULL);
    struct sandbox_end end = *chat->end;
    end.err = chat->err;
    if (chat->flooded) {
        end.reason = SANDBOX_OUTPUT;
        end.description = flooded;
    }
    const struct ending ending = actor_guest_ending(&chat->actor, &end);
    chat->actor.options.ended(&ending, chat->actor.options.context);
}

static dialogue_callback on_user_turn;

/* Lines that come after the user has left are turns too, so that no rule misses them. */
static void advance(struct stdio_actor *chat)
{
    while (!chat->awaits_user && !chat->flooded && !session_halt(chat->actor.options.session)) {
        g_autofree char *line = take_line(chat);
        if (!line)
            break;
        chat->awaits_user = *line || !chat->user_has_left;
        if (chat->awaits_user)
            dialogue_say(chat->actor.options.dialogue, line, on_user_turn, chat);
    }
    if (chat->end && !chat->awaits_user)
        conclude(chat);
}

static void on_user_turn(const char *text, void *context)
{
    struct stdio_actor *chat = context;
    chat->awaits_user = false;
    chat->user_has_left = !text;
    if (text)
        send_turn(chat, text);
    else
        send_more(-1, 0, chat);
    advance(chat);
}

static void keep_end_of_log(GString *log, size_t slack)
{
    if (log->len > LIMIT_STDERR_BYTES + slack)
        g_string_erase(log, 0, (gssize)(log->len - LIMIT_STDERR_BYTES));
}

static void on_output(int stream, const char *bytes, size_t length, void *context)
{
    struct stdio_actor *chat = context;
    if (stream == STDERR_FILENO) {
        keep_end_of_log(g_string_append_len(chat->err, bytes, (gssize)length), LIMIT_STDERR_BYTES);
    } else if (!chat->flooded && chat->out->len + length <= LIMIT_STDOUT_BYTES) {
        g_string_append_len(chat->out, bytes, (gssize)length);
        advance(chat);
    } else if (!chat->flooded) {
        chat->flooded = true;
        guest_dismiss(chat->actor.guest);
    }
}

static void on_end(const struct sandbox_end *end, void *context)
{
    struct stdio_actor *chat = context;
    chat->end = end;
    keep_end_of_log(chat->err, 0);
    advance(chat);
}

/* Each turn is one line, and those that are unread are the last. */
static guint count_unread(void *context)
{
    const struct stdio_actor *chat = context;
    int in_pipe = 0;
    ioctl(chat->their_end, FIONREAD, &in_pipe);
    size_t left = chat->unsent->len + (size_t)in_pipe;
    guint count = 0;
    for (const GList *length = chat->turn_lengths.tail; length && left > 0;
         length = length->prev, count++)
        left -= MIN(left, GPOINTER_TO_SIZE(length->data));
    return count;
}

static void free_stdio_actor(struct actor *actor)
{
    struct stdio_actor *chat = (struct stdio_actor *)actor;
    event_free(chat->has_room);
    fd_close(&chat->their_end);
    fd_close(&chat->input);
    g_queue_clear(&chat->turn_lengths);
    g_string_free(chat->unsent, TRUE);
    g_string_free(chat->out, TRUE);
    g_string_free(chat->err, TRUE);
    g_free(chat);
}

struct actor *stdio_actor_start(const struct actor_options *options)
{
    int ends[2] = {-1, -1};
    g_autoptr(GError) error = NULL;
    if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[1], F_SETFL, O_NONBLOCK) < 0)
        fail_errno(&error, "cannot make a pipe");
    struct stdio_actor *chat = g_new(struct stdio_actor, 1);
    *chat = (struct stdio_actor){.actor = {*options, .free = free_stdio_actor},
                                 .input = ends[1],
                                 .their_end = ends[0],
                                 .has_room = event_new(session_host(options->session)->loop,
                                                       ends[1], EV_WRITE, send_more, chat),
                                 .unsent = g_string_new(NULL),
                                 .out = g_string_new(NULL),
                                 .err = g_string_new(NULL)};
    session_on_reading(options->session, count_unread, chat);
    actor_start_guest(&chat->actor, (struct guest_options){
                                        .input = ends[0], .output = on_output, .ended = on_end});
    if (error)
        session_fail(options->session, error);
    else
        send_turn(chat, session_scenario(options->session)->task);
    return &chat->actor;
}
