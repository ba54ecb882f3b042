import json

import networkx as nx
import pytest

from dryrank.cli.main import execute

STG = "4\n0 0 0\n1 2 1 0\n2 3 1 1\n3 5 1 1\n4 1 2 2 3\n5 0 1 4\n# CP Length : 8"
STG_WITH_COSTS = "4\n0 0 0\n1 2 1\n 0 0\n2 3 1\n 1 1\n3 5 1\n 1 1\n4 1 2\n 2 4\n 3 4\n5 0 1\n 4 0"
DOT = "digraph { a [cost=2]; subgraph s { b [Weight=3]; c [cost=5]; a -> {b c} } {b c} -> d }"


def wfformat(**changes):
    tasks = [
        {"id": "a", "children": ["b"], "outputFiles": ["f", "g"]},
        {"id": "b", "parents": ["a"], "inputFiles": ["f", "elsewhere"]},
        {"id": "c", "parents": ["a"], "children": ["d"], "inputFiles": ["f", "g"]},
        {"id": "d", "parents": ["b"], **changes},
    ]
    files = [{"id": "f", "sizeInBytes": 100}, {"id": "g", "sizeInBytes": 20}]
    times = [{"id": n, "runtimeInSeconds": t} for n, t in zip("dcba", [1, 5, 3, 2], strict=True)]
    workflow = {"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": times}}
    return json.dumps({"schemaVersion": "1.5", "workflow": workflow})


def flat_wfformat(key="name"):
    parents = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}
    times = zip("abcd", [2, 3, 5, 1], strict=True)
    tasks = [
        {"name": "job", key: n, "parents": parents[n], "runtimeInSeconds": t} for n, t in times
    ]
    return json.dumps({"workflow": {"tasks": tasks}})


def graphml():
    graph = nx.DiGraph(["ab", "ac", "bd", "cd"])
    nx.set_node_attributes(graph, {"a": 2, "b": 3, "c": 5}, "duration")
    return "\n".join(nx.generate_graphml(graph))


@pytest.fixture
def call(tmp_path, capsys):
    def call(text, *options):
        (tmp_path / "g").write_bytes(text.encode())
        status = execute(["graph", str(tmp_path / "g"), *map(str, options), "--json", "-"])
        out, err = capsys.readouterr()
        return (json.loads(out) if status == 0 else status), " ".join(err.split())

    return call


@pytest.mark.parametrize(
    "text",
    [
        STG,
        "6" + STG[1:],
        "4\n1 2 0\n2 3 1 1\n3 5 1 1\n4 1 2 2 3",
        "\ufeff" + STG.replace("\n", "\r\n\r\n"),
        STG_WITH_COSTS,
        DOT,
        wfformat(),
        flat_wfformat(),
        flat_wfformat("id"),
        graphml(),
    ],
)
def test_every_format_gives_the_same_diamond(call, text):
    found, _ = call(text)
    keys = ("tasks", "edges", "work", "span", "max_concurrency", "height", "width")
    assert [found[key] for key in keys] == [4, 4, 11, 8, 2, 3, 2]
    assert "makespan" not in found


def test_a_workflows_edge_carries_the_files_that_its_ends_share(call):
    found, _ = call(wfformat())
    assert (found["traffic"], found["granularity"]) == (220, 11 / 220)


def test_costs_without_a_unit_meet_the_machine_only_when_given_one(call):
    found, said = call(STG, "-n", 2, "--machine", "ring")
    assert found["makespan"] == 8 and "edges are free" in said
    found, _ = call(STG, "-n", 2, "--machine", "ring", "--unit", "1ms")
    assert found["makespan"] == pytest.approx(8e-3 + 1e-6)


def test_stated_edge_costs_delay_the_schedule(call):
    found, _ = call(STG_WITH_COSTS, "-n", 2)
    assert found["makespan"] == 11 == found["schedule"][-1]["end"]


def test_a_task_that_only_an_edge_mentions_is_named(call):
    assert "without a cost, 'bb'" in call("digraph { a [cost=1] b [cost=2] a -> bb }")[1]


def test_another_attribute_can_hold_the_costs(call):
    text = "digraph { a [flops=7] }"
    assert "They have flops" in call(text)[1]
    assert call(text, "--cost", "flops")[0]["work"] == 7
    assert "did you mean 'flops'" in call(text, "--cost", "flop")[1]


@pytest.mark.parametrize(
    "text, message",
    [
        ("digraph { s -> a -> b\n b -> c\n c -> a }", "g:3: the tasks form a cycle: a → b → c → a"),
        ("digraph { a -> a }", "cycle: a → a"),
        ("digraph {\n a [cost=-2] }", "g:2: task 'a' has a negative cost, -2"),
        ('digraph { a [cost="-2ms"] }', "the cost of task 'a': '-2ms' is negative"),
        ("digraph { a [cost=nan] }", "task 'a' has a cost of nan"),
        ("digraph { a -> b [size=-1] }", "the edge 'a' → 'b' has a negative size"),
        ('digraph { a [cost="2ms"] b [cost=3] }', "task 'b' has no unit"),
        ("graph { a -- b }", "undirected"),
        (graphml().replace('target="d"', 'target="d" directed="false"', 1), "are mixed"),
        ("digraph {}", "no tasks"),
        (STG.replace("2 2 3", "2 2 9"), "g:6: the edge '9' → '4' names a missing task"),
        (STG.replace("0 1 4", "0 1 9"), "g:7: the edge '9' → '5' names a missing task"),
        (STG.replace("1 2 1 0", "1 2 1 4"), "cycle: 1 → 2 → 4 → 1"),
        (STG.replace("3 5 1", "2 5 1"), "g:5: task '2' is defined twice"),
        (STG.replace("2 2 3", "2 2"), "announces 2 predecessors, but lists 1"),
        (STG[: STG.index("4 1 2")], "but 4 follow"),
        (wfformat(parents=["bb"]), "missing task: unknown task 'bb'; did you mean 'b'?"),
        (wfformat(parents="b"), "$.workflow.specification.tasks[3].parents"),
        (wfformat()[:-5], "g:1: malformed JSON"),
        ("hello", "not a task graph"),
        ("# nothing\n", "empty"),
    ],
)
def test_a_wrong_graph_is_refused_by_name(call, text, message):
    status, said = call(text, "-n", 2)
    assert status == 2 and message in said


def test_the_page_has_both_pictures_and_keeps_names_as_text(call, tmp_path):
    call('digraph { "<script>" -> b }', "-n", 2, "--report", tmp_path / "g.html")
    page = (tmp_path / "g.html").read_text()
    assert page.count("<svg") == 2 and "&lt;script&gt;" in page and "<script>" not in page
    call('digraph { "</script><b>" -> b }', "-n", 2, "--profile", "--report", tmp_path / "g.html")
    page = (tmp_path / "g.html").read_text()
    assert "Timeline" in page and "</script><b>" not in page
