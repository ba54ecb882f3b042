"""Every format, as people save it, damaged, and past its limits. The samples are the fuzzer's."""

import random
import runpy
from contextlib import suppress
from pathlib import Path

import pytest

from dryrank import InputError
from dryrank.errors import unknown
from dryrank.formats import graphml, xml_tree

READERS = runpy.run_path(str(Path(__file__).parents[2] / "fuzz/readers.py"))
SEEDS = {seed.name: seed.read_text() for seed in READERS["SEEDS"]}


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return READERS["read"](tmp_path / name)

    return save_and_read


@pytest.mark.parametrize("name", SEEDS)
def test_line_ends_a_mark_and_blank_rows_change_nothing(read, name):
    text = SEEDS[name]
    clean = read(name, text)
    assert read(name, "\ufeff" + text.replace("\n", " \r\n\r\n")) == clean
    assert read(name, text.rstrip()) == clean


@pytest.mark.parametrize("name", ["network.csv", "placement.txt", "replay.goal", "benchmark.osu"])
def test_titles_above_a_header_are_passed_over(read, name):
    assert read(name, f"Our cluster\nsep=,\n\n{SEEDS[name]}") == read(name, SEEDS[name])


def test_nodes_called_source_and_target_are_no_header(read):
    assert read("network.edges", "a b\nb source\nsource target\n")[0] == 4


def test_a_spreadsheets_placement_is_read(read):
    assert read("placement.txt", '"Rank";"Node"\n"1";"0"\n"0";"5"\n') == [5, 0]


def test_a_unit_in_the_wrong_case_is_answered_with_each_thing_it_could_be():
    assert "'GB/s' or 'Gb/s'?" in str(unknown("unit", "gb/s", ["b/s", "GB/s", "Gb/s"]))


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_a_result_or_a_message(read, name):
    draw, refused = random.Random(name), 0
    for _ in range(12):
        text = SEEDS[name]
        at = draw.randrange(len(text))
        junk = draw.choice(["\0", "²", "nan", "-", "9" * 30, "1e999", '"', "{", "\n"])
        refused += 1
        with suppress(InputError):
            read(name, text[:at] + junk + draw.choice([text[at + 1 :], ""]))
            refused -= 1
    assert refused


MANY_DEFAULTS = " ".join(f"a{number}=1" for number in range(300))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("network.conf", "SwitchName=s Nodes=n[0-99999999999]", "limit of 1,048,576 links"),
        ("network.xml", SEEDS["network.xml"].replace("0-3", "0-99999999999"), "limit"),
        ("network.xml", "<a>" * 1000, "nested past the limit"),
        ("tasks.dot", "digraph " + "{" * 1000, "nested past the limit"),
        ("tasks.dot", f"digraph {{ node [{MANY_DEFAULTS}] }}", "256 default attributes"),
        ("tasks.json", '{"workflow":' + "[" * 100_000, "not a WfFormat workflow"),
        ("machine.toml", "a = " + "[" * 5000, "not valid TOML"),
        ("replay.goal", "num_ranks 1000000000000\nrank 0 {}", "limit of 1,048,576"),
        ("replay.txt", "999999999 init", "rank 0 has none"),
        ("replay.txt", "replay.txt\nother\0", "not a file's name"),
        ("placement.txt", "0 99999999", "the limits are"),
    ],
    ids=lambda value: value[:16],
)
def test_what_is_past_a_limit_is_refused(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)


@pytest.mark.parametrize(("module", "limit"), [(xml_tree, "MAX_TAGS"), (graphml, "MAX_EDGES")])
def test_graphml_is_limited_in_tags_and_edges(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(InputError, match="past the limit of 0"):
        read("tasks.graphml", SEEDS["tasks.graphml"])


@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY cost SYSTEM "outside.txt">]',
        '[<!ENTITY % more SYSTEM "outside.dtd"> %more;]',
        '[<!ENTITY cost "7">]',
        '[<!ATTLIST node id CDATA "a">]',
        'SYSTEM "outside.dtd"',
    ],
)
def test_xml_takes_nothing_from_outside_the_file(read, tmp_path, monkeypatch, doctype):
    monkeypatch.chdir(tmp_path)
    Path("outside.txt").write_text("7")
    Path("outside.dtd").write_text('<!ENTITY cost "7">')
    text = SEEDS["tasks.graphml"].replace("?>", f"?><!DOCTYPE graphml {doctype}>")
    with pytest.raises(InputError, match="are not supported"):
        read("tasks.graphml", text.replace("1.5", "&cost;"))
