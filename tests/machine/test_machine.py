import json
import pickle
from collections import Counter

import pytest
from bare_engine import simulate

from dryrank.api.machine import Machine, preset_names
from dryrank.cli.main import execute
from dryrank.errors import InputError


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return name

    return write


def test_the_default_is_a_fat_tree_of_32_ranks_a_node_sized_to_fit():
    platform = Machine().resolve(1000)

    assert platform.topology.name.startswith("fat-tree:32,")
    assert list(platform.node_of[30:34]) == [0, 0, 1, 1]


def test_a_topology_is_a_textbook_machine():
    platform = Machine("hypercube:3").resolve(8)

    assert list(platform.node_of) == list(range(8))
    assert not platform.handshake
    assert platform.th == platform.combine == platform.call_overhead == 0
    assert platform.library == "textbook"


def test_the_resolved_machine_states_the_defaults_that_decide_its_times():
    described = Machine("ring", switching="packet", packet_size=256).resolve(4).description

    keys = ("packet_size", "packet_header", "eager_limit", "library")
    assert [described[key] for key in keys] == [256, 32, 16384, "textbook"]
    assert "packet_header" not in Machine("ring").resolve(4).description


def test_o_and_capital_o_differ_and_s_is_the_eager_limit():
    platform = Machine("loggp", o="3us", O="2ns", S="1KiB").resolve(2)

    assert (platform.loggp.o, platform.loggp.O, platform.eager_limit) == (3e-6, 2e-9, 1024)
    assert Machine("loggp", eager_limit=5).resolve(2).eager_limit == 5


def test_tw_and_bandwidth_replace_each_other():
    assert Machine("cluster", tw="2ns").resolve(1).tw == 2e-9
    assert Machine("ring", bandwidth="8Gb/s").resolve(1).tw == 1e-9


@pytest.mark.parametrize(
    ("base", "keys", "cause"),
    [
        ("clustr", {}, "did you mean 'cluster'"),
        ("torrus:4x4", {}, "did you mean 'torus'"),
        ("absent.toml", {}, "cannot read absent.toml"),
        ("ring", {"eager_limt": "1KiB"}, "did you mean 'eager_limit'"),
        ("ring", {"ts": "1KiB"}, "ts: '1KiB' is a size"),
        ("ring", {"ts": float("nan")}, "ts: .* is not a time"),
        ("ring", {"ts": [1]}, "ts takes one value"),
        ("ring", {"tw": "1GB/s"}, "or set bandwidth"),
        ("ring", {"switching": "cutthrough"}, "did you mean 'cut-through'"),
        ("ring", {"topology": "mseh"}, "did you mean 'mesh'"),
        ("ring", {"placement": "cylic"}, "did you mean 'cyclic'"),
        ("ring", {"library": "mpch"}, "did you mean 'mpich'"),
        ("ring", {"collectives": "ring"}, "is a table"),
        ("ring", {"collectives.alreduce": "ring"}, "did you mean 'allreduce'"),
        ("ring", {"collectives": {"bcast": "binomal"}}, "did you mean 'binomial'"),
        ("ring", {"L": "1us"}, "L does not apply"),
        ("ring", {"oversubscription": 2}, "applies to a fat-tree"),
        ("ring:8", {"node_speeds": {8: 2}}, "names node 8"),
        ("ring", {"model": "loggp"}, "needs L"),
        ("loggp", {"ts": "1us"}, "ts does not apply to a loggp machine"),
        ("logp", {"G": "1ns"}, "G does not apply to a logp machine"),
        ("ring:4", {}, "too small"),
    ],
)
def test_a_wrong_machine_is_refused_with_its_cause(base, keys, cause):
    with pytest.raises(InputError, match=cause):
        Machine(base, **keys).resolve(8)


@pytest.mark.parametrize("ranks", [0, -1, 2.5, True, 10**12])
def test_an_impossible_rank_count_is_refused(ranks):
    with pytest.raises(InputError, match="ranks"):
        Machine().resolve(ranks)


@pytest.mark.parametrize("name", [*preset_names(), "torus:4x4"])
def test_a_printed_machine_loads_back_the_same(name, write, capsys):
    assert execute(["machines", name, "--set", "node_speeds.0=0.5"]) == 0
    loaded = Machine(write("printed.toml", capsys.readouterr().out))

    original = pickle.loads(pickle.dumps(Machine(name, node_speeds={0: 0.5})))
    assert loaded.settings.values() == original.settings.values()
    assert loaded.settings.get("source")


def test_machines_lists_every_preset_as_json(capsys):
    assert execute(["machines", "--json", "-"]) == 0

    listed = json.loads(capsys.readouterr().out)["machines"]
    assert [machine["name"] for machine in listed] == preset_names()


@pytest.mark.parametrize(
    ("name", "microseconds", "megabytes"),
    [
        ("cluster", 0.97, 12_320),
        ("ethernet-1g", 29.6, 118),
        ("ethernet-10g", 30, 1180),
        ("roce-25g", 1.4, 3060),
        ("roce-100g", 1.67, 12_254),
        ("infiniband-fdr", 1.4, 6250),
        ("infiniband-edr", 1.02, 12_160),
        ("infiniband-hdr100", 0.97, 12_320),
        ("infiniband-hdr", 1.58, 24_670),
        ("infiniband-ndr", 1.58, 47_000),
        ("omni-path", 1.2, 11_300),
        ("slingshot", 3.0, 24_000),
        ("cloud", 32, 1000),
        ("archer2", 1.86, 11_700),
    ],
)
def test_a_preset_has_its_sources_latency_and_bandwidth(name, microseconds, megabytes):
    def time(size):
        platform = Machine(name, ranks_per_node=1).resolve(2)
        return simulate(lambda me: me.recv(0) if me.rank else me.send(1, size), platform).finish[1]

    assert time(1) == pytest.approx(microseconds * 1e-6, rel=0.03)
    assert 2**26 / time(2**26) == pytest.approx(megabytes * 1e6, rel=0.03)


def test_a_file_changes_its_base_and_finds_files_beside_itself(write):
    write("site/nodes.txt", "1\n0\n")
    text = '\ufeffformat = 1\r\nbase = "cluster"\r\nplacement = "nodes.txt"\r\nts = "9us"'

    platform = Machine(write("site/mine.toml", text)).resolve(2)

    assert (platform.ts, platform.handshake, list(platform.node_of)) == (9e-6, True, [1, 0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "m.toml: the machine file is empty"),
        ('ts = "1us"', "m.toml:1: .* format = 1"),
        ("# mine\nformat = 2", "m.toml:2: .* format 1, not 2"),
        ("format = 1\n\nts = 2us", "m.toml:3: .* needs quotes"),
        ("format = 1\n# ts = 1\nts = 2", "m.toml:3: ts: '2' has no unit"),
        ('format = 1\nbandwith = "1GB/s"', "m.toml:2: .* did you mean 'bandwidth'"),
        ('format = 1\ntw = "1ns"\nbandwidth = "1GB/s"', "m.toml:3: .* one quantity"),
        ('format = 1\n[efficiency]\n1KiB = 1\n2KiB = "x"', "m.toml:4: efficiency.2KiB"),
        ('format = 1\nbase = "m.toml"', "m.toml:2: .* built on itself"),
        ('format = 1\ntopology = "ring"', "m.toml: .* needs bandwidth or tw"),
    ],
)
def test_a_wrong_file_is_refused_at_its_line(text, cause, write):
    with pytest.raises(InputError, match=cause):
        Machine(write("m.toml", text))


def test_a_network_file_is_a_machine_or_a_topology(write):
    path = write("t.conf", "SwitchName=s Nodes=h[0-3]\n")

    assert Machine(path).resolve(4).library == "textbook"
    assert Machine("cluster", topology=path).resolve(128).topology.nodes == 4
    with pytest.raises(InputError, match="too small"):
        Machine(path).resolve(5)


def test_random_placement_follows_the_seed_and_fills_no_node_past_its_room():
    machine = Machine("ring:50", ranks_per_node=4, placement="random")

    one, again, other = (list(machine.resolve(30, seed).node_of) for seed in (1, 1, 2))

    assert one == again != other
    assert sorted(Counter(one).values()) == [2] + [4] * 7


@pytest.mark.parametrize("text", ["2\n0\n1\n", "# map\r\nrank,node\r\n1,0\r\n\r\n0,2\r\n2,1"])
def test_a_placement_file_lists_nodes_or_pairs(text, write):
    assert list(Machine("ring", placement=write("p.txt", text)).resolve(3).node_of) == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("0\n1\n", "places 2 ranks, but the run has 3"),
        ("0\n1\nx\n", "p.txt:3: expected a node's number"),
        ("0\n1\n9\n", "p.txt uses node 9: .* too small"),
        ("0\n1\n1\n", "2 ranks on node 1, but ranks_per_node is 1"),
        ("0 0\n0 1\n", "p.txt:2: rank 0 is placed twice"),
        ("0 0\n2 1\n3 2\n", "rank 1 has no node"),
    ],
)
def test_a_wrong_placement_file_is_refused(text, cause, write):
    with pytest.raises(InputError, match=cause):
        Machine("ring:4", placement=write("p.txt", text)).resolve(3)


def test_a_machine_that_is_sized_to_fit_may_name_nodes_of_larger_runs():
    machine = Machine("ring", node_speeds={"1-15": 0.5}, link_speeds={"1": 2, "0-9": 3})

    assert list(machine.resolve(3).speed_of) == [1, 0.5, 0.5]
    assert machine.resolve(3).link_speeds == {(1, 1): 2}


def test_ranks_take_their_nodes_speed_and_the_last_entry_wins():
    machine = Machine("ring", ranks_per_node=2, node_speeds={"1-2": 0.5, "2": 4})

    assert list(machine.resolve(7).speed_of) == [1, 1, 0.5, 0.5, 4, 4, 1]
