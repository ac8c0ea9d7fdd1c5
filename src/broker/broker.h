/* The only process that reaches real systems, and the only one that holds real secrets. It trusts
 * no worker: it judges each request again, and each address that it really connects to. */
#pragma once

#include "scenario/scenario.h"

struct broker;

/* Call it before any other fork. It forks the broker if `wanted` and any world has something real
 * to reach. Either way, it then wipes every declared secret from this process, /proc/self/environ
 * included. The broker ends when this process does, however that ends, and not at the terminal's
 * signals. */
struct broker *broker_start(const struct suite *suite, bool wanted, GError **error);

/* The descriptor on which requests are made, or -1. Any number of forked processes can use it. */
int broker_fd(const struct broker *broker);

/* A new socket to the broker for one request, from broker_fd(): see link.h. */
int broker_connect(int broker, GError **error);

/* Ends the broker and waits for it. Accepts NULL. */
void broker_free(struct broker *broker);
