/* Offers a run's trials to agents that run elsewhere. docs/serve.md has the protocol. */
#pragma once

#include "net/listen.h"
#include "run/run.h"

#include <openssl/types.h>

struct serve_options {
    const struct listening *listening;
    SSL_CTX *tls; /* or NULL */
    /* Told once requests are taken: where, and with which token. */
    void (*announce)(const char *url, const char *token);
};

/* Until every trial has been finished, or a signal stops it. */
bool serve_http(struct run *run, const struct serve_options *options, GError **error);

/* The plan's first trial, over stdin and stdout, until stdin ends. */
bool serve_stdio(struct run *run, GError **error);
