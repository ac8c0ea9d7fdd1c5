"""`state`: SQL, SQLite files and tables. "¦" marks the place of an error."""

import shutil
import sqlite3
from contextlib import closing

import pytest

DECLARED = "CREATE TABLE t (id INTEGER, zip TEXT, total REAL)"
ROWS = [{"id": 7, "zip": "007", "total": 49.95}, {"id": 8, "zip": "120", "total": None}]
CSV = "id,zip,total\n7,007,49.95\n8,120,\n"
OBJECTS = ['{"id": 7, "zip": "007", "total": 49.95}', '{"id": 8, "zip": "120", "total": null}']


def reading(state, query="SELECT * FROM t"):
    return f"""task: Read.
tools: {{read: {{mock: {{rows: "{query}"}}}}}}
agent: {{script: [{{tool: read}}]}}
goals: [{{calls: read}}]
state: {state}
"""


def state_of(table, sql):
    return f"{{sql: '{sql}', tables: {{t: {table}}}}}"


@pytest.mark.parametrize("sql", [DECLARED, ""], ids=["declared", "created"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", CSV),
        ("T.CSV", CSV.rstrip()),
        ("t.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("t.csv", CSV.replace("\n", "\r")),
        ("t.csv", CSV.replace(",", ";")),
        ("t.csv", CSV.replace(",", "|")),
        ("t.tsv", CSV.replace(",", "\t")),
        ("t.csv", CSV.replace(",", " , ")),
        ("t.csv", "\n,,\n" + CSV.replace("\n", "\n\n , ,\n")),
        ("t.csv", CSV.replace("\n", ",,\n")),
        ("t.csv", '"id"," zip ","total"\n"7","007","49.95"\n"8","120",""\n'),
        ("t.json", f"\ufeff[\r\n{OBJECTS[0]},\r\n{OBJECTS[1]}]\r\n"),
        ("t.jsonl", "\n\n".join(OBJECTS)),
        ("t.ndjson", '{"id": 7, "zip": "007", "total": 49.95}\n{"zip": "120", "id": 8}\n'),
    ],
)
def test_a_file_as_people_save_it(paddock, results, sql, name, text):
    paddock.write(name, text.encode())
    assert results(reading(state_of(name, sql))) == [ROWS]


@pytest.mark.parametrize(
    ("column", "cell", "stored"),
    [
        ("TEXT", "1.10", "1.10"),
        ("TEXT", "true", "true"),
        ("TEXT", "no", "no"),
        ("TEXT", "2024-01-02", "2024-01-02"),
        ("TEXT", "{a: [1, 007]}", '{"a":[1,"007"]}'),
        ("TEXT", '""', ""),
        ("INTEGER", '"7"', 7),
        ("BOOLEAN", "true", 1),
        ("DATE", "2024-01-02", "2024-01-02"),
        ("", "1_000", "1_000"),
        ("", "+15551234", "+15551234"),
        ("", "0x1F", "0x1F"),
        ("", "9223372036854775807", 2**63 - 1),
        ("", "9223372036854775808", "9223372036854775808"),
        ("", "1e3", 1000.0),
        ("", "1e999", "1e999"),
        ("", "!!str 7", "7"),
        ("", "~", None),
    ],
)
def test_a_value_in_yaml(results, column, cell, stored):
    ((row,),) = results(reading(state_of(f"[{{a: {cell}}}]", f"CREATE TABLE t (a {column})")))
    assert (row["a"], type(row["a"])) == (stored, type(stored))


def test_cells_keep_what_they_hold(paddock, results):
    paddock.write("t.csv", 'ID,Note\n1,"a, ""b"";\nc"\n2,5" nail\n3,\n4,N/A\n')
    sql = "CREATE TABLE t (id INTEGER, note TEXT NOT NULL, kind DEFAULT 5)"
    (rows,) = results(reading(state_of("t.csv", sql)))
    assert [row["note"] for row in rows] == ['a, "b";\nc', '5" nail', "", "N/A"]
    assert {row["kind"] for row in rows} == {5}


def test_text_that_is_full_of_digits_stays_text(paddock, results):
    row = {"ip": "10.0.0.1", "day": "2024-01-02", "tel": "(555) 123-4567", "room": "第3号"}
    paddock.write("t.csv", f"{','.join(row)}\n{','.join(row.values())}\n")
    assert results(reading("{tables: {t: t.csv}}")) == [[row]]


def test_a_header_alone_makes_an_empty_table(paddock, results):
    paddock.write("t.csv", "id,zip\n")
    assert results(reading("{tables: {t: t.csv}}", "SELECT id, zip FROM t")) == [[]]


def test_documents(paddock, results):
    paddock.write("t.json", '{"a": {"n": 129.95}, "007": [1], "c": "x", "d": 1}')
    (rows,) = results(reading("{tables: {t: {file: t.json, as: documents}}}"))
    docs = {"a": '{"n":129.95}', "007": "[1]", "c": '"x"', "d": "1"}
    assert rows == [{"key": key, "doc": doc} for key, doc in docs.items()]


def test_tables_load_in_any_order(results):
    sql = (
        "PRAGMA foreign_keys = ON; CREATE TABLE p (id PRIMARY KEY); CREATE TABLE t (a REFERENCES p)"
    )
    state = f"{{sql: '{sql}', tables: {{t: [{{a: 1}}], p: [{{id: 1}}]}}}}"
    assert results(reading(state)) == [[{"a": 1}]]


@pytest.mark.parametrize("sql", [DECLARED, ""], ids=["declared", "created"])
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "¦", "empty"),
        ("t.csv", "Orders\n\n¦id,zip\n7,1\n", "remove any title"),
        ("t.csv", "Orders\n¦id;zip\n7;1\n", "remove any title"),
        ("t.csv", "Orders,\n¦id,zip\n7,1\n", "remove any title"),
        ("t.csv", "¦7,1\n8,2\n", "must name the columns"),
        ("t.csv", "id,¦,zip\n7,1,1\n", "column 2 has no name"),
        ("t.csv", "id,¦id\n7,1\n", 'two columns are named "id"'),
        ("t.csv", "id,zip\n7,1\n¦8,1,2\n", "3 cells"),
        ("t.csv", "id,zip\n7,1\n¦2 rows\n", "1 cell,"),
        ("t.csv", "id,zip\n7,1\n¦id,zip\n", "repeats the header"),
        ("t.csv", 'id,zip\n7,¦"a\n8,b\n', "quotes"),
        ("t.csv", 'id,zip\n7,¦"a"b\n', "quotes"),
        ("t.csv", "id,zip\n7,caf¦\udce9\n", "UTF-8"),
        ("t.csv", "id;total\r\n7;¦12,5\r\n", 'the text "12,5"'),
        ("t.csv", 'zip,total\n"é\nb",1\né,¦N/A\n', 'the text "N/A"'),
        ("t.csv", "id,total\n7,1\n8,¦$3\n", "holds numbers"),
        ("t.csv", "id,total\n7,1\n8,¦(3.5)\n", "holds numbers"),
        ("t.csv", "id,total\n7,1\n8,¦#DIV/0!\n", "holds numbers"),
        ("t.csv", "id,total\n7,1\n8,¦about 3\n9,2\n", "holds numbers"),
        ("t.csv", "id,total\n7,1\n¦Total,1\n", "holds numbers"),
        ("t.csv", "id,zip\n7,a¦\0\n", "NUL"),
        ("t.jsonl", '{"id": 7}\n{"id": 8}\n¦{"id": "n/a"}', "holds numbers"),
        ("t.json", '¦{"rows": [{"id": 7}]}', "as: documents"),
        ("t.json", '[{"id": 7},\n ¦8]', "a row must be a mapping"),
        ("t.json", '[{"id": 7},\n¦]', "trailing commas"),
        ("t.json", '[{"id": 7}] ¦x', "end of file"),
        ("t.jsonl", '{"id": 7}\n{"id": 1, "id¦": 2}', "duplicate"),
        ("t.jsonl", '{"id": 7}\n¦{}', "no columns"),
        ("t.jsonl", '¦{"id": ' + "[" * 200 + "]" * 200 + "}", "nested more than"),
    ],
)
def test_a_bad_file(refusal, sql, name, text, cause):
    assert cause in refusal({"s.yaml": reading(state_of(name, sql)), name: text})


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (state_of("[{¦zap: 1}]", DECLARED), 'unknown column "zap" of the table "t"; did you mean'),
        (state_of("[{id: ¦007}]", DECLARED), "declare the column as TEXT"),
        (state_of("[{a: ¦007}]", "CREATE TABLE t (a STRING)"), "declare the column as TEXT"),
        (state_of("[{id: 1, ¦ID: 2}]", DECLARED), "given twice"),
        (state_of("[{a: 1}, ¦{a: 1}]", "CREATE TABLE t (a UNIQUE)"), "UNIQUE constraint failed"),
        ("{tables: {¦t: []}}", "create it in state.sql"),
        ("{tables: {t: ¦missing.csv}}", "missing.csv: No such file"),
        ("{tables: {t: ¦t.xlsx}}", "cannot tell the format"),
        ("{tables: {t: {file: t.json, as: ¦docs}}}", "documents"),
        ("{sql: ¦missing.sql}", "missing.sql: No such file"),
        ("{sql: 'CREATE TABLE t (a); ¦CRATE TABLE u (a)'}", "syntax error"),
        ("{sql: 'BEGIN; ¦CREATE TABLE t (a)'}", "add COMMIT"),
        ("{sql: 'SELECT ¦:id'}", "nothing is bound"),
    ],
)
def test_a_bad_state(refusal, state, cause):
    assert cause in refusal({"s.yaml": reading(state)})


@pytest.mark.parametrize("sql", ["ATTACH 'made.db' AS m", "VACUUM INTO 'made.db'"])
def test_sql_makes_no_file(paddock, refusal, sql):
    message = refusal({"s.yaml": reading(f'{{sql: "CREATE TABLE t (a); ¦{sql}"}}')})
    assert "cannot open files" in message
    assert not (paddock.folder / "made.db").exists()


def test_an_error_in_a_sql_file_points_into_it(refusal):
    files = {"s.yaml": reading("{sql: db/t.sql}"), "db/t.sql": "-- é\nCREATE TABLE t (a,\n  ¦);"}
    assert "syntax error" in refusal(files)


def test_a_dump_and_more_sql(paddock, results):
    dump = """\ufeffPRAGMA foreign_keys=OFF;\r\nPRAGMA journal_mode=WAL;\r\nBEGIN TRANSACTION;
        CREATE TABLE t (a); INSERT INTO t VALUES('${kept}; as is');
        CREATE VIRTUAL TABLE words USING fts5(word); INSERT INTO words VALUES ('x');
        COMMIT; VACUUM; -- the end"""
    paddock.write("t.sql", dump.encode())
    state = "{sql: [t.sql, INSERT INTO t SELECT word FROM words('x')]}"
    assert results(reading(state)) == [[{"a": "${kept}; as is"}, {"a": "x"}]]


@pytest.mark.parametrize(
    ("mode", "is_open", "suffixes"),
    [
        ("DELETE", False, [""]),
        ("WAL", False, [""]),
        ("WAL", True, ["", "-wal"]),
        ("WAL", True, ["", "-wal", "-shm"]),
    ],
)
def test_a_sqlite_file_is_read_whole_and_left_alone(
    paddock, results, tmp_path, mode, is_open, suffixes
):
    folder = paddock.folder / "a ?#%"
    folder.mkdir()
    with closing(sqlite3.connect(tmp_path / "live")) as db:
        db.executescript(f"PRAGMA page_size = 1024; PRAGMA journal_mode = {mode}")
        db.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
        if not is_open:
            db.close()
        for suffix in suffixes:
            shutil.copy(tmp_path / f"live{suffix}", folder / f"shop{suffix}")

    def contents():
        # SQLite's readers leave their marks in the index.
        return {f.name: f.name.endswith("-shm") or f.read_bytes() for f in folder.iterdir()}

    before = contents()
    assert results(reading(state_of("[{a: 2}]", "a ?#%/shop"))) == [[{"a": 1}, {"a": 2}]]
    assert contents() == before


def test_a_damaged_sqlite_file(refusal):
    files = {"s.yaml": reading("{sql: ¦t.db}"), "t.db": "SQLite format 3\0" + "x" * 500}
    assert "not a database" in refusal(files)
