/* Every ceiling, with its reason. docs/limits.md lists them for users; a test keeps both in step.
 */
#pragma once

#define KIB 1024LL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* ---- Messages from an agent ---- */

/* Bounds the recursion of everything that walks a JSON value. */
#define LIMIT_JSON_DEPTH 128
/* One MCP message or HTTP body: far above what a model can write in one call. */
#define LIMIT_MESSAGE_BYTES (16 * MIB)
/* An HTTP request line with its headers. */
#define LIMIT_HTTP_HEAD_BYTES (64 * KIB)
/* Open connections to one listener; more wait in the kernel's queue. */
#define LIMIT_CONNECTIONS 256

/* ---- One trial ---- */

/* An agent that calls in a loop must not fill the disk with its trace. */
#define LIMIT_ACTIONS 100000
#define LIMIT_ACTION_BYTES (256 * MIB)
/* Stdout is the answer, and is kept whole. */
#define LIMIT_STDOUT_BYTES (16 * MIB)
/* Stderr is only a log: its end is kept. */
#define LIMIT_STDERR_BYTES (256 * KIB)
/* The changed files of a workspace that are listed, and the bytes of them that are stored. */
#define LIMIT_CHANGED_FILES 200000
#define LIMIT_CHANGED_BYTES (64 * MIB)

/* ---- State ---- */

/* The most that SQLite's in-memory databases can address with room to spare. */
#define LIMIT_STATE_BYTES (2000 * MIB)
/* How far a state may grow in one trial. */
#define LIMIT_STATE_GROWTH_BYTES (256 * MIB)
/* One query of a mock or a check. */
#define LIMIT_SQL_SECONDS 10
#define LIMIT_SQL_HEAP_BYTES (1 * GIB)
#define LIMIT_RESULT_BYTES (64 * MIB)

/* ---- Scenarios ---- */

/* ---- Schemas and matchers ---- */

/* ---- Sandboxes ---- */

/* ---- Runs ---- */

#define LIMIT_TRIALS 100000000
#define LIMIT_JOBS 1024
/* pass^k is listed up to this k. */
#define LIMIT_PASS_K 100
/* Distinct causes of failure that a summary lists; the rest are counted together. */
#define LIMIT_CAUSES 1000
