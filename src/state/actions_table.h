/* The table that `trace:` checks query. Its columns are also the keys of `paddock show --json`. */
#pragma once

#define ACTIONS_TABLE_SQL \
    "CREATE TEMP TABLE actions (seq INTEGER PRIMARY KEY, time REAL, kind TEXT, name TEXT, " \
    "args TEXT, decision TEXT, executor TEXT, fault TEXT, outcome TEXT, result TEXT)"
