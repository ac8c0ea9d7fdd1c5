"""Rules about the C source that no compiler enforces."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = sorted((ROOT / "src").rglob("*.[ch]"))
LIMITS = ROOT / "src/base/limits.h"

# From top to bottom. A folder includes only itself and the folders on lower rows.
LAYERS = [
    "cli",
    "report ladder",
    "run starter",
    "door agent",
    "seam",
    "executor grade",
    "range sandbox broker",
    "scenario trace",
    "net match sign state",
    "wire guest",
    "base",
]
ROW_OF = {folder: row for row, folders in enumerate(LAYERS) for folder in folders.split()}

# They overrun a buffer, leave it unterminated, keep hidden state, or cannot report a bad number.
UNSAFE_FUNCTION = re.compile(
    r"\b(gets|strcpy|strncpy|stpcpy|g_stpcpy|strcat|strncat|sprintf|vsprintf|g_sprintf|g_vsprintf"
    r"|strtok|atoi|atol|atoll|atof)\b"
)
COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)


def code_of(path):
    return COMMENT_OR_LITERAL.sub(" ", path.read_text())


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def limit_names(text):
    return set(re.findall(r"\bLIMIT_\w+", text))


def defined_limits():
    names = set(re.findall(r"^#define (LIMIT_\w+)", LIMITS.read_text(), re.MULTILINE))
    assert names
    return names


def test_every_folder_has_a_layer():
    assert SOURCES
    assert {folder_of(path) for path in SOURCES} - ROW_OF.keys() == set()


def test_a_folder_includes_only_itself_and_lower_layers():
    wrong = []
    for path in SOURCES:
        own = folder_of(path)
        for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', path.read_text(), re.MULTILINE):
            other = header.split("/")[0]
            if ".." in header or (other != own and ROW_OF.get(other, -1) <= ROW_OF[own]):
                wrong.append(f"{path.relative_to(ROOT)} includes {header}")
    assert wrong == []


def test_no_unsafe_string_function_is_used():
    paths = [*SOURCES, *(ROOT / "tests").rglob("*.[ch]"), *(ROOT / "bench").glob("*.[ch]")]
    used = [
        f"{path.relative_to(ROOT)} uses {name}"
        for path in paths
        for name in UNSAFE_FUNCTION.findall(code_of(path))
    ]
    assert used == []


def test_every_limit_is_defined_in_one_header_and_used():
    used = limit_names("\n".join(code_of(path) for path in SOURCES if path != LIMITS))
    assert used == defined_limits()


def test_the_manual_lists_exactly_the_limits_that_exist():
    assert limit_names((ROOT / "docs/limits.md").read_text()) == defined_limits()
