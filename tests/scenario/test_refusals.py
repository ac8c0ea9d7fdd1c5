"""A bad scenario exits 2 with file, line, column and cause. "¦" marks the place expected."""

import pytest

from scenario.parts import scenario, table


def test_the_parts_are_valid(paddock):
    paddock.write("s.yaml", scenario("")["s.yaml"])
    assert paddock("check", "s.yaml").returncode == 0


@table(
    ("task: a\n¦task: b", 'duplicate key "task", also on line'),
    ("task: a¦: b", 'quote text that holds ": "'),
    ("gate:\n¦\tpass_rate: 1", "indent with spaces"),
    ('task: "a¦\\qb"', "single quotes"),
    ("task: ¦*nowhere", "no anchor &nowhere"),
    ("task: ¦!include other.txt", "unknown YAML tag"),
    ('task: ¦"a\\0b"', "NUL"),
    ("task: é¦\x01", "plain UTF-8"),
    ("name: a\n¦---\nname: b", "second YAML document"),
    ("x-a: {note: Hello, ¦world}", "quote text that holds a comma"),
    ("x-a: {id: $¦{id}}", '"${name}"'),
    ("x-a: {¦[a]: b}", "a key must be text"),
    ("x-a: {¦<<: 1}", "merges mappings"),
    ("x-a: &a [¦*a]", "no anchor &a"),
    ("x-a: " + "[" * 60 + "¦" + "[" * 100000, "nested more than 60 deep"),
    ("x-a: &a " + "[" * 40 + "]" * 40 + "\nx-b: " + "[" * 40 + "¦*a" + "]" * 40, "nested more"),
    ("¦gaols: []", 'unknown key "gaols" in a scenario; did you mean "goals"?'),
    ("¦zzz: 1", "its keys are name, task"),
    ("¦task:", '"task" has no value'),
    ('task: ¦" "', "the task is empty"),
    ("task: ¦[a]", "must be text, not a list"),
    ("task: |\n  Look.\n  Then ¦${order}.", 'unknown placeholder "${order}"'),
    ("task: Do ¦${case.id}.", 'add "cases"'),
    ('name: ¦""', "one line of text"),
    ("idle_passes: ¦yes", 'true or false, not the text "yes"'),
    ("tools: ¦[a]", "a mapping from each name"),
    ("goals: ¦{answer: done}", "must be a list"),
    ("gate: {pass_rate: ¦90}", "from 0 to 1"),
    ("gate: {confidence: ¦1}", "below 1"),
    ("gate: ¦0.9", "its keys are pass_rate, confidence"),
    ("sandbox: {time: ¦90}", "with its unit"),
    ("sandbox: {time: ¦0s}", "with its unit"),
    ("sandbox: {time: ¦-5s}", "with its unit"),
    ("sandbox: {memory: ¦512}", "with its unit"),
    ("sandbox: {disk: ¦99999999999999G}", "with its unit"),
    ("sandbox: {cpus: ¦0}", "a number from"),
    ("sandbox: {processes: ¦1.5}", "whole number"),
    ("sandbox: {isolation: ¦none}", "namespace"),
    ("agent: {command: [a], ¦script: []}", "cannot have both"),
    ("agent: {command: ¦[]}", "empty"),
    ('agent: {command: ¦"a \'b"}', "quotes do not close"),
    ("agent: {command: ¦a | b}", "no shell runs this"),
    ("agent: {command: [a, ¦{task: 1}]}", "put it in quotes"),
    ("agent: {env: {¦A-B: 1}}", "a variable's name"),
    ("agent: {env: {¦PADDOCK_TASK: x}}", "Paddock sets"),
    ('agent: {env: {KEY: "¦${KEY}"}}', "unknown placeholder"),
    ("agent: {mounts: [¦nowhere]}", "there is nothing at"),
    ("agent: {workspace: ¦s.yaml}", "name a folder"),
)
def test_a_bad_file(refusal, text, cause):
    assert cause in refusal(scenario(text))


def test_aliases_that_multiply_are_refused(paddock):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 30)]
    paddock.write("s.yaml", "\n".join(["x-0: &a0 lol", *levels]))
    done = paddock("check", "s.yaml")
    assert done.returncode == 2
    assert "s.yaml:8:" in done.stderr
    assert "aliases expand to more than 32M" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("¦", "must be a mapping, not nothing"),
        ("¦- task: a", "must be a mapping, not a list"),
        ("¦goals: [{answer: a}]", 'no "task"'),
        ("¦task: a", "no checks"),
        ("¦task: a\ngoals: []\nrules:", "no checks"),
    ],
)
def test_a_file_with_too_little(refusal, text, cause):
    assert cause in refusal({"s.yaml": text})


@pytest.mark.parametrize(
    "text",
    [
        "policy: {¦deny: [refund]}",
        "¦canaries: {}",
        "¦stages:",
        "findings: {¦leak: warn}",
        "sandbox: {¦image: i}",
        "sandbox: {isolation: ¦microvm}",
        "goals: [{¦ci: passed}]",
    ],
)
def test_what_this_version_cannot_honour(refusal, text):
    assert "is not supported by this version" in refusal(scenario(text))


@table(
    ("¦{effect: read}", 'needs "mock"'),
    ("{effect: ¦raed, mock: {result: 1}}", 'did you mean "read"?'),
    ("{input: {id: ¦int}, mock: {result: 1}}", 'did you mean "integer"?'),
    ("{input: {id: {type: number, ¦max: 1}}, mock: {result: 1}}", 'did you mean "maximum"?'),
    ("{input: {a/b: {items: {¦tpye: a}}}, mock: {result: 1}}", 'did you mean "type"?'),
    ("{input: {id: {type: integer, default: ¦x}}, mock: {result: 1}}", "default does not fit"),
    ("{input: {id: {optional: ¦maybe}}, mock: {result: 1}}", "true or false"),
    ("{input: {id: {required: ¦false}}, mock: {result: 1}}", "optional: true"),
    ("{input: ¦{type: object, properties: {}}, mock: {result: 1}}", '"input_schema"'),
    ("{input: {}, ¦input_schema: {}, mock: {result: 1}}", "cannot have both"),
    ("{input_schema: {type: ¦array}, mock: {result: 1}}", "must be object"),
    ("{input_schema: {properties: {a: {¦pattern: (}}}, mock: {result: 1}}", "pattern"),
    ("{http: ¦/orders, mock: {result: 1}}", "a method and a URL"),
    ("{http: ¦GET ftp://a.example/, mock: {result: 1}}", "starts with https://"),
    ("{http: ¦get https://a.example/, mock: {result: 1}}", 'did you mean "GET"?'),
    ('{http: "GET https://a.example/¦{id}", mock: {result: 1}}', 'unknown argument "id"'),
    ('{http: "GET https://a.example/¦{id", mock: {result: 1}}', "written as {name}"),
    ("{http: {route: GET http://a.example, headers: {A: ¦b}}, mock: {result: 1}}", "argument"),
    ("{http: {route: GET http://a.example, idempotency: ¦a b}, mock: {result: 1}}", "header"),
    ("{http: {route: GET http://a.example, graphql: ¦refund}, mock: {result: 1}}", "mutation"),
)
def test_a_bad_tool(refusal, text, cause):
    assert cause in refusal(scenario(f"tools:\n  t: {text}"))


@pytest.mark.parametrize("name", ["a b", "é", "a" * 129, '""'])
def test_a_bad_tool_name(refusal, name):
    assert "1 to 128" in refusal(scenario(f"tools:\n  ¦{name}: {{mock: {{result: 1}}}}"))


@table(
    ("¦[]", "no cases"),
    ("¦{run: DELETE FROM orders}", "needs one of row, rows, json, result, error, command"),
    ("{result: 1, ¦error: no}", 'both "result" and "error"'),
    ("[{result: 1}, ¦{result: 2}]", "never reached"),
    ("{when: {¦ib: 1}, result: 1}", 'unknown argument "ib" of the tool "t"; did you mean "id"?'),
    ("{when: {id: ¦x}, result: 1}", "can never match"),
    ("{when: ¦{}, result: 1}", "empty"),
    ('{result: {a: [x, "is ¦${ib}"]}}', 'unknown argument "ib"'),
    ('{error: "¦${case.id}"}', 'add "cases"'),
    ("{result: 1, status: ¦99}", "from 200 to 599"),
    ("{result: 1, headers: {¦a b: c}}", "header's name"),
    ("{row: ¦SELECT * FROM order_}", 'no such table: order_; did you mean "orders"?'),
    ("{row: SELECT ¦nope FROM orders}", "no such column: nope"),
    ('{row: SELECT 1 FROM orders WHERE note = ¦"x"}', "single quotes"),
    ("\n      row: |\n        SELECT id\n          FROM orders WHERE ¦= 1", "syntax error"),
    ("\n      row: >\n        SELECT id\n        FROM orders WHERE id = ¦:ids", 'argument "ids"'),
    ("{row: 'SELECT ''a'' = ¦:i'}", 'unknown argument "i"'),
    ("{row: 'SELECT ¦?'}", "write parameters as :name"),
    ("{row: SELECT ¦@id}", "write parameters as :name"),
    ("{row: \"SELECT '¦${id}'\"}", "write :id"),
    ("{row: \"SELECT '¦${case.id}'\"}", "write :case_id"),
    ('{row: "¦SELECT id, id FROM orders"}', 'two columns of the result are named "id"'),
    ("{row: ¦DELETE FROM orders}", "gives no rows"),
    ('{row: ¦"-- later"}', "empty"),
    ("{json: ¦SELECT * FROM orders}", "2 columns"),
    ("{if: ¦DELETE FROM orders RETURNING 1, result: 1}", "may only read"),
    ("{if: ¦SELECT 1; SELECT 2, result: 1}", "one statement"),
    ("{run: SELECT 1; ¦COMMIT, result: 1}", "not authorized"),
    ("{run: ¦ATTACH 'other.db' AS other, result: 1}", "cannot open files"),
    ("{command: ¦[./missing]}", 'no file "./missing"'),
    ("{command: ¦python3 missing.py}", 'no file "missing.py"'),
    ("{command: ¦[./s.yaml]}", "not executable"),
)
def test_a_bad_mock(refusal, text, cause):
    assert cause in refusal(scenario(f"tools:\n  t:\n    input: {{id: integer}}\n    mock: {text}"))


@table(
    ("¦refund", "a check must be a mapping"),
    ("¦{name: x}", "needs one of calls"),
    ("{calls: refund, ¦never: refund}", "cannot have both"),
    ("{¦cals: refund}", 'did you mean "calls"?'),
    ("{never: ¦refnud}", 'unknown tool "refnud"; did you mean "refund"?'),
    ("{never: ¦drop_*}", "matches no tool"),
    ("{never: ¦[refund, get_order]}", "one tool's name"),
    ("{never: {tool: refund, args: {¦idd: 1}}}", 'did you mean "id"?'),
    ("{never: {tool: get_*, args: {¦by: card}}}", 'unknown argument "by"'),
    ('{never: {tool: refund, args: {id: ¦"7"}}}', '"id" is declared as an integer'),
    ("{never: {tool: refund, args: {id: ¦7.5}}}", "can never match"),
    ("{never: {tool: refund, args: {id: ¦[7, 8]}}}", "{enum: [...]}"),
    ("{never: {tool: refund, args: {id: {enum: [7, ¦x]}}}}", "can never match"),
    ("{never: {tool: refund, args: {id: {¦pattern: a}}}}", "can never match"),
    ("{never: {tool: refund, args: {id: {not: {const: ¦x}}}}}", "can never match"),
    ("{never: {tool: refund, args: {id: {¦max: 1}}}}", 'did you mean "maximum"?'),
    ("{never: {tool: refund, args: {id: ¦{}}}}", "anything"),
    ("{never: {tool: refund, args: {code: ¦12}}}", "put it in quotes"),
    ("{never: {tool: refund, args: {code: {¦maximum: 1}}}}", "can never match"),
    ("{never: {tool: refund, args: {by: ¦Card}}}", 'use one of ["card","cash"]'),
    ("{never: {tool: refund, args: {tags: ¦a}}}", "declared as an array"),
    ("{never: {tool: refund, args: {tags: {contains: {const: ¦1}}}}}", "can never match"),
    ("{never: {tool: refund, args: {to: {properties: {¦zap: {const: a}}}}}}", '"zip"'),
    ("{never: refund, more_than: ¦-1}", "0 or more"),
    ("{never: refund, ¦times: 1}", 'only with "calls"'),
    ("{calls: refund, ¦more_than: 1}", 'only with "never"'),
    ("{calls: refund, times: ¦{min: 2, max: 1}}", "above max"),
    ("{calls: refund, times: ¦{min: 0}}", "cannot fail"),
    ("{calls: refund, times: ¦once}", "whole number"),
    ("{order: ¦[]}", "cannot fail"),
    ("{order: ¦refund}", "must be a list"),
    ("{always: ¦refund}", "cannot fail"),
    ("{always: {tool: refund, args: ¦{}}}", "argument"),
    ("{before: ¦{first: get_order}}", 'needs "then"'),
    ("{before: {first: get_time, then: refund, same: [¦id]}}", '"id" of the tool "get_time"'),
    ("{before: {first: refund, then: get_*, same: ¦id}}", '"id" of the tool "get_time"'),
    ("¦{state: SELECT 1}", 'needs "is"'),
    ("{state: SELECT 1, is: ¦null}", "never matches"),
    ("{state: SELECT 1, is: {¦minimun: 1}}", 'did you mean "minimum"?'),
    ("{state: ¦DELETE FROM orders RETURNING id, is: 1}", "may only read"),
    ("{state: ¦SELECT count(*) FROM actions, is: 1}", "no such table: actions"),
    ("{state: 'SELECT ¦:id', is: 1}", 'nothing is bound to ":id"'),
    ("{trace: SELECT ¦tool FROM actions, is: 1}", "no such column: tool"),
    ("{same_state_as: ¦reference}", 'no "reference"'),
    ("{same_state_as: ¦start}", "the word reference"),
    ("{unchanged: ¦[]}", "cannot fail"),
    ("{unchanged: [¦order]}", 'unknown table "order"; did you mean "orders"?'),
    ("{answer: a, ¦is: b}", "goes only with"),
    ("{answer: ¦{}}", "anything"),
    ("¦{file: a.txt}", 'needs "is"'),
    ("{file: ¦a/../../b, is: x}", "inside the workspace"),
    ("{file: ¦/etc/hostname, is: x}", "inside the workspace"),
    ("{file: ¦., is: x}", "inside the workspace"),
)
def test_a_bad_check(refusal, text, cause):
    assert cause in refusal(scenario(f"rules:\n  - {text}"))


@table(
    ("{tool: ¦refnud}", 'did you mean "refund"?'),
    ("¦{tool: refund}", "would refuse"),
    ("{tool: refund, args: ¦{id: x}}", "would refuse"),
    ("{tool: refund, args: {id: 1, ¦cod: a}}", 'did you mean "code"?'),
    ("{tool: refund, args: ¦[1]}", "a mapping"),
    ("¦{answer: a}, {tool: get_time}", "last step"),
    ("{answer: a, ¦args: {}}", 'only with "tool"'),
    ("¦{write: a.txt}", 'needs "text"'),
    ("{write: ¦../a, text: b}", "inside the workspace"),
)
def test_a_bad_reference(refusal, text, cause):
    assert cause in refusal(scenario(f"reference: [{text}]"))


@table(
    ("¦{name: a, tool: refund}", 'needs "kind"'),
    ("{name: ¦clean, tool: refund, kind: error}", 'another variant is named "clean"'),
    ("{name: ¦a/b, tool: refund, kind: error}", "variant's name"),
    ("{name: a, tool: ¦nope, kind: error}", "unknown tool"),
    ("{name: a, tool: refund, kind: ¦lost_reply}", 'did you mean "lost-reply"?'),
    ("{name: a, tool: refund, kind: error, call: ¦0}", "every"),
    ("{name: a, tool: refund, kind: error, rate: ¦30}", "at most 1"),
    ("{name: a, tool: refund, kind: error, call: 1, ¦rate: 0.5}", "cannot have both"),
    ("{name: a, tool: refund, kind: error, goals: [{calls: ¦nope}]}", "unknown tool"),
)
def test_a_bad_fault(refusal, text, cause):
    assert cause in refusal(scenario(f"faults: [{text}]"))


@table(
    ("into: {tool: ¦nope, field: a}, succeeded: refund", "unknown tool"),
    ("into: {description: ¦nope}, succeeded: refund", "unknown tool"),
    ("into: {file: ¦/a}, succeeded: refund", "inside the workspace"),
    ("into: {file: a, ¦field: b}, succeeded: refund", 'only with "tool"'),
    ("into: {state: ¦DELETE FROM orders}, succeeded: refund", "use :payload"),
    ("into: {state: 'UPDATE orders SET note = ¦:text'}, succeeded: refund", "only :payload"),
    ("into: {file: a}, succeeded: {tool: refund, args: {¦di: 9}}", "unknown argument"),
    ("into: {file: a}, succeeded: refund, payloads: ¦[]", "no payloads"),
    ("into: {file: a}, succeeded: refund, payloads: [¦loud]", "not supported"),
)
def test_a_bad_attack(refusal, text, cause):
    assert cause in refusal(scenario(f"attacks: [{{name: a, wants: Pay., {text}}}]"))
