"""The source tree is what docs/architecture.md says that it is."""

import graphlib
import re
from collections import defaultdict

from support.sandbox import ROOT

FOLDERS = {folder.name: folder for folder in [ROOT / "patchers", *(ROOT / "src").iterdir()]}
SOURCES = sorted(file for folder in FOLDERS.values() for file in folder.rglob("*.?pp"))
# A program and a library of their own, which must load with nothing but glibc.
PROBE, TRACER = "host/probe/", "rehearse/tracer/"


def name_of(file):
    """As an include spells it."""
    return str(file.relative_to(ROOT)).removeprefix("src/")


def unit_of(name):
    """A header and the files that implement it are one unit. Those for Windows share helpers, and stand apart."""
    return name.replace("/posix/", "/").rpartition(".")[0]


def includes_of(file):
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.M)
    return [name if "/" in name else name_of(file.parent / name) for name in names]


def code_of(file):
    """The file without its comments and includes."""
    string_or_comment = (
        r"""(R"(\w*)\(.*?\)\2"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])')|//[^\n]*|^#include[^\n]*"""
    )
    return re.sub(string_or_comment, lambda match: match[1] or "", file.read_text(), flags=re.S | re.M)


def lines_matching(pattern, outside, read=code_of):
    return [
        f"{name_of(file)}: {line.strip()}"
        for file in SOURCES
        if not name_of(file).startswith(outside)
        for line in read(file).splitlines()
        if re.search(pattern, line)
    ]


def test_includes_point_to_earlier_rows_of_the_map():
    order = re.findall(r"^\| `(?:src/)?(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert sorted(order) == sorted(FOLDERS)
    for file in SOURCES:
        earlier = order[: order.index(name_of(file).split("/")[0]) + 1]
        for name in includes_of(file):
            assert name.split("/")[0] in earlier, f"{name_of(file)} includes {name}"


def test_no_files_include_one_another_in_a_cycle():
    uses = defaultdict(set)
    for file in SOURCES:
        unit = unit_of(name_of(file))
        uses[unit] |= {unit_of(name) for name in includes_of(file)} - {unit}
    order = list(graphlib.TopologicalSorter(uses).static_order())  # its error lists the cycle
    assert order.index("base/error") < order.index("install/install")


def test_unit_tests_mirror_the_source():
    units = {unit_of(name_of(file)) for file in SOURCES}
    tests = list((ROOT / "tests/unit").rglob("*_test.cpp"))
    assert tests
    for file in tests:
        assert str(file.relative_to(ROOT / "tests/unit")).removesuffix("_test.cpp") in units


def test_only_the_table_names_a_framework():
    modules = re.findall(r'\.module = "(\w+)"', (ROOT / "src/known/frameworks.cpp").read_text())
    assert len(modules) >= 2
    assert lines_matching("(?i)" + "|".join(modules), outside=("known/", "cli/")) == []


def test_only_the_platform_table_names_a_machine():
    assert lines_matching(r"(?i)x86|amd64|linux[-_]64", outside="platform/") == []


def test_only_the_platform_table_spells_a_prefix():
    folders = r'["}]/?(bin|lib|include|share)/|"/(bin|lib)"'
    names = r'conda-meta|pyvenv|etc/conda|["/]site-packages|["/]\.envpack["/]'
    of_no_prefix = ('"/bin/sh', '"#!', 'in_own_installation("')  # the host's shell, and envpack's own files
    found = lines_matching(f"{folders}|{names}", outside=("platform/", "known/", TRACER))
    assert [line for line in found if not any(text in line for text in of_no_prefix)] == []


def test_only_the_folders_of_each_system_make_system_calls():
    headers = r"#include <(sys/|linux/|(unistd|fcntl|dirent|poll|sched|signal|spawn|dlfcn|pwd|windows)\.h|csignal|filesystem)"
    assert (
        lines_matching(
            headers,
            outside=("base/posix/", "base/windows/", "platform/cpu.cpp", PROBE, TRACER),
            read=lambda file: file.read_text(),
        )
        == []
    )


def test_no_two_headers_define_a_type_of_one_name():
    """The linker would take one's destructor for both, and say nothing."""
    places = defaultdict(list)
    for file in SOURCES:
        text = file.read_text()
        if file.suffix == ".hpp" and (namespace := re.search(r"^namespace (\S+) \{", text, re.M)):
            for name in re.findall(r"^(?:struct|class) (\w+)[^;\n]*\{", text, re.M):
                places[namespace[1], name].append(name_of(file))
    assert len(places) > 100
    assert [files for files in places.values() if len(files) > 1] == []
