/* Every key that a scenario may hold. docs/scenarios.md describes each, and a test compares them.
 */
#pragma once

#include "scenario/node.h"

enum key_use {
    KEY_OPTIONAL,
    KEY_REQUIRED,
    KEY_NULLABLE,    /* optional, and null is a value that it may have */
    KEY_CHOICE,      /* optional, but see keys_choice() */
    KEY_UNSUPPORTED, /* reserved, and refused */
};

struct key {
    const char *name;
    enum key_use use;
};

struct key_table {
    const char *owner;      /* for messages: "a tool" */
    const struct key *keys; /* ends with a NULL name */
};

extern const struct key_table scenario_keys, agent_keys, sandbox_keys, gate_keys, state_keys,
    table_keys, tool_keys, http_keys, mock_keys, action_keys, check_keys, times_keys, before_keys,
    step_keys, fault_keys, attack_keys, into_keys, provider_keys, model_keys, chat_keys, user_keys,
    network_keys, allow_keys, secret_keys, finding_keys, policy_keys, budget_keys;

/* The table's entry for `name`, or NULL. */
const struct key *keys_find(const struct key_table *table, const char *name);

/* As text_suggestion(), among the table's keys. */
char *keys_suggestion(const struct key_table *table, const char *name);

/* Whether `node` is a map with the required keys, a value for each key, and no other keys. */
bool keys_check(const struct node *node, const struct key_table *table, GError **error);

/* As keys_check(), for a map that needs exactly one KEY_CHOICE key. Returns that member. */
const struct member *keys_choice(const struct node *node, const struct key_table *table,
                                 GError **error);

/* Whether `key` is absent from `map` unless it `belongs`. `owners` are the keys it goes with. */
bool keys_check_belongs(const struct node *map, const char *key, bool belongs, const char *owners,
                        GError **error);

/* The error for what is reserved for a later version. Returns false. */
bool fail_unsupported(GError **error, const struct node *word);
