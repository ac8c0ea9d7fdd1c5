/* An agent's program in its sandbox, with the MCP doors open to a session. */
#pragma once

#include "seam/session.h"

struct guest;

struct guest_options {
    const struct host *host;
    const struct scenario *scenario;
    struct session *session;
    int32_t seed;
    /* As in struct sandbox_request. `ended` also waits until each message that it sent is handled.
     */
    int input;
    void (*output)(int stream, const char *bytes, size_t length, void *context);
    void (*ended)(const struct sandbox_end *end, void *context);
    void *context;
};

struct guest *guest_start(const struct guest_options *options);

/* Tells `ready`, from the loop and with the options' context, when its sandbox has been made. */
void guest_on_ready(struct guest *guest, void (*ready)(void *context));

/* Kills the program and closes the session; `ended` follows. */
void guest_stop(struct guest *guest);

/* Only kills it: the calls that it has sent still take effect. */
void guest_dismiss(struct guest *guest);

/* As sandbox_socket(), for TCP. An error once it has ended. */
int guest_socket(struct guest *guest, int family, GError **error);

/* Closes the session first. Accepts NULL. */
void guest_free(struct guest *guest);

const struct sandbox *guest_sandbox(const struct guest *guest);

/* Its view of the workspace, or -1 if its sandbox was never made. */
int guest_workspace(const struct guest *guest);
