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
/* Bounds the memory that one message takes once it is parsed. */
#define LIMIT_MESSAGE_VALUES 1000000
/* An HTTP request line with its headers. */
#define LIMIT_HTTP_HEAD_BYTES (64 * KIB)
#define LIMIT_HTTP_HEADERS 256
/* Open connections to one listener; more wait in the kernel's queue. */
#define LIMIT_CONNECTIONS 256
/* Unfinished messages on all of a listener's connections together. */
#define LIMIT_BUFFERED_BYTES (128 * MIB)
/* Messages in one JSON-RPC batch, and unanswered ones on one stdio connection. */
#define LIMIT_BATCH 256
/* How long `paddock serve` keeps a silent connection. */
#define LIMIT_IDLE_SECONDS 120

/* ---- One trial ---- */

/* An agent that calls in a loop must not fill the disk with its trace. */
#define LIMIT_ACTIONS 100000
#define LIMIT_ACTION_BYTES (256 * MIB)
/* Once parsed, a value of three bytes can take two hundred. */
#define LIMIT_ACTION_VALUES 2000000
/* The start of a real server's reply that the trace keeps: the rest may be gigabytes. */
#define LIMIT_RECORDED_BODY_BYTES (32 * KIB)
/* Findings listed for one trial; all of them count. */
#define LIMIT_FINDINGS 100
/* How long the calls that an agent did not wait for may go on after it has ended. */
#define LIMIT_SETTLE_SECONDS 10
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

/* One YAML file, which is held as a tree: larger data belongs in CSV or JSON Lines. */
#define LIMIT_YAML_BYTES (32 * MIB)
/* Nesting in YAML or in a row. A case's value inside a scenario stays within LIMIT_JSON_DEPTH. */
#define LIMIT_YAML_DEPTH 60
/* What aliases may add to one file: a few nested ones can stand for gigabytes. */
#define LIMIT_ALIAS_BYTES (32 * MIB)
/* A command is given its task in one variable, and the kernel takes none that is longer. */
#define LIMIT_TASK_BYTES (128 * KIB - sizeof "PADDOCK_TASK=")
/* The files that one scenario extends, directly or not. */
#define LIMIT_BASES 256
/* One SQL, CSV or JSON file, which is read whole. */
#define LIMIT_DATA_BYTES (512 * MIB)
/* The columns of one table: SQLite's own limit. */
#define LIMIT_COLUMNS 2000
/* The cases of one file: each is held in memory with its checks. */
#define LIMIT_CASES 200000
/* Allowed hosts, decoys, MCP URLs, secrets and providers, each: every request searches them. */
#define LIMIT_NETWORK_ENTRIES 1000
/* Running `state.sql` once, which may be a large dump. */
#define LIMIT_STATE_SQL_SECONDS 60

/* ---- Schemas and matchers ---- */

/* Schemas applied within one another: several for each level of the deepest JSON value. It ends a
 * $ref loop long before the stack does. */
#define LIMIT_SCHEMA_DEPTH 1024
/* The work of judging one value, where a step is about one keyword applied. Each value gets the
 * first figure and the second for each of its parts, up to the third: a small value cannot take
 * long however its schema branches, and the largest message still gets through. */
#define LIMIT_SCHEMA_STEPS 10000000
#define LIMIT_SCHEMA_STEPS_PER_PART 200
#define LIMIT_SCHEMA_STEPS_IN_ALL 200000000
/* What one pattern may remember for backtracking: enough to repeat a group over a whole message. */
#define LIMIT_PATTERN_STACK_BYTES (512 * MIB)

/* ---- Sandboxes ---- */

/* How often a sandbox's use is measured. */
#define LIMIT_WATCH_MS 10
/* Hard caps stand this far past a limit, so that going past it lasts long enough to be seen even if
 * the program cleans up after its error. */
#define LIMIT_DISK_MARGIN_BYTES (64 * MIB)
#define LIMIT_PROCESS_MARGIN 512
/* What a file or folder counts for on top of its contents: about what the kernel keeps for it. */
#define LIMIT_INODE_BYTES (2 * KIB)
/* Open files of one process in a sandbox. */
#define LIMIT_OPEN_FILES 16384
/* A command's arguments and environment together: the most that the kernel takes. */
#define LIMIT_COMMAND_BYTES (6 * MIB)
/* Folders within folders. A walk holds a descriptor for each level, and a process may have 1024. */
#define LIMIT_FOLDER_DEPTH 200
/* Entries of one hidden folder that are searched for hard links: it may be hidden for its size. */
#define LIMIT_LINK_SEARCH 500
/* Files that overlayfs cannot serve are copied to memory once a run. */
#define LIMIT_COPIED_BYTES (2 * GIB)

/* ---- DNS and attempts ---- */

/* Names that one agent may look up: each takes an address from a range of 65,536. */
#define LIMIT_NAMES 60000
/* Blocked names that get listeners, which show what was asked of them. Each takes descriptors. */
#define LIMIT_BLOCKED_SITES 64
/* Other resolvers that an agent's queries are answered from. Each takes a descriptor. */
#define LIMIT_RESOLVERS 16
/* The start of a packet that is read, and one DNS query: a name has at most 255 bytes. */
#define LIMIT_PACKET_BYTES (2 * KIB)
/* Unread packets of one protocol. The kernel lowers it to net.core.rmem_max. */
#define LIMIT_TAP_BYTES (16 * MIB)
/* One file of trusted authorities, which is copied to add the run's. */
#define LIMIT_TRUST_STORE_BYTES (16 * MIB)

/* ---- Routes and OpenAPI ---- */

/* The fields of one query or form, and the brackets in one name: each becomes a JSON value. */
#define LIMIT_FORM_FIELDS 10000
#define LIMIT_FORM_DEPTH 32
/* One GraphQL document, which is held as a tree. Large values belong in its variables. */
#define LIMIT_GRAPHQL_BYTES (1 * MIB)
/* Selections, fragments and values within one another. It also ends a cycle of fragments. */
#define LIMIT_GRAPHQL_DEPTH 64
/* An operation with its fragments and variables written out: a few can stand for gigabytes. */
#define LIMIT_GRAPHQL_EXPANDED_BYTES (32 * MIB)
/* The operations of one OpenAPI file: several times what the largest public APIs have. */
#define LIMIT_OPENAPI_OPERATIONS 10000
/* References are written out, and a few can stand for gigabytes. One schema or made-up reply is cut
 * at this depth, and higher up if it has more parts than this. */
#define LIMIT_OPENAPI_DEPTH 12
#define LIMIT_OPENAPI_PARTS 2000

/* ---- The broker ---- */

/* To look a host up, connect and shake hands. A reply may take as long as the trial does. */
#define LIMIT_CONNECT_SECONDS 30
/* What waits in one process for a slow reader, before the writer is held back; and one read. */
#define LIMIT_RELAY_BYTES (256 * KIB)
#define LIMIT_RELAY_READ_BYTES (64 * KIB)
/* A reply that is scrubbed as a whole, so that its Content-Length can be made true again. */
#define LIMIT_GATHERED_BYTES (256 * KIB)
/* A request's body once real values, which may be longer, have replaced its stand-ins. */
#define LIMIT_REBUILT_BYTES (32 * MIB)
/* A shorter value would be found in replies by chance, and replacing it there would give it away.
 */
#define LIMIT_SHORTEST_SECRET 8
/* On a raw connection, holding back fewer characters of a possible secret would stall dialogues. */
#define LIMIT_UNHELD_CHARACTERS 4

/* ---- Models ---- */

/* How long one call waits for a provider that is down, and the longest pause between its tries. */
#define LIMIT_OUTAGE_SECONDS 600
#define LIMIT_BACKOFF_SECONDS 30
/* The start of a reply that is kept back until it is known not to report an outage. */
#define LIMIT_WITHHELD_BYTES (1 * MIB)
/* Anthropic's API needs a ceiling on each answer, and its current models all accept this one. */
#define LIMIT_ANSWER_TOKENS 8192
/* The numbers in one reply of scripted embeddings: a short request can ask for gigabytes. */
#define LIMIT_EMBEDDING_NUMBERS 2000000

/* ---- Conversations ---- */

/* One answer of a simulated user or a judge: the longest outage, and as long again to think. */
#define LIMIT_ASIDE_SECONDS 1200
/* What a judge is given of a trace: about 250,000 tokens, which few models go past. */
#define LIMIT_JUDGED_BYTES (1 * MIB)
/* Characters of a judge's reason in a check's message; the trace has all of it. */
#define LIMIT_JUDGE_REASON 1000
/* How often an agent that is an HTTP service is asked whether it is ready. */
#define LIMIT_SERVICE_POLL_MS 25
/* How long one that failed a request has to exit, so that its status can be given as the reason. */
#define LIMIT_SERVICE_GRACE_MS 500

/* ---- Runs ---- */

#define LIMIT_TRIALS 100000000
#define LIMIT_JOBS 1024
/* pass^k is listed up to this k. */
#define LIMIT_PASS_K 100
/* Distinct causes of failure that a summary lists; the rest are counted together. */
#define LIMIT_CAUSES 1000
/* Characters of an answer in trials.jsonl; the trace has all of it. */
#define LIMIT_LISTED_ANSWER 16384
