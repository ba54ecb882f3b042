import pytest
from bare_engine import simulate

from dryrank.api.machine import Machine
from dryrank.machine.topologies.catalogue import KINDS

TS, TH, TW, SIZE = 10e-6, 1e-6, 1e-9, 4000
HOPS_FROM_0_TO_15 = {
    "line": 15,
    "ring": 1,
    "mesh": 6,
    "torus": 2,
    "cube": 2,
    "hypercube": 4,
    "complete": 1,
    "star": 1,
    "illiac": 1,
    "tree": 8,
    "binary-tree": 4,
    "leaf-tree": 8,
    "fat-tree": 6,
    "clos": 4,
    "dragonfly": 5,
    "bus": 1,
    "crossbar": 1,
    "omega": 4,
    "butterfly": 4,
    "flattened-butterfly": 2,
    "cube-connected-cycles": 4,
    "shuffle-exchange": 7,
}


def time_of(machine, ranks, targets):
    def program(me):
        if me.rank in targets:
            me.send(targets[me.rank], SIZE)
        for source, target in targets.items():
            if target == me.rank:
                me.recv(source)

    return max(simulate(program, machine.resolve(ranks)).finish)


@pytest.mark.parametrize("name", KINDS)
def test_a_message_pays_for_each_hop_of_its_network(name):
    machine = Machine(name, ts=TS, th=TH, tw=TW, switching="store-and-forward")
    expected = TS + (SIZE * TW + TH) * HOPS_FROM_0_TO_15[name]
    assert time_of(machine, 16, {0: 15}) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "sharing"), [("omega", 2), ("bus", 2), ("crossbar", 1)])
def test_messages_that_block_each_other_share_the_rate(name, sharing):
    machine = Machine(name, ts=TS, th=0, tw=TW)
    assert time_of(machine, 8, {2: 7, 6: 4}) == pytest.approx(TS + SIZE * TW * sharing)


def test_unequal_links_add_their_latencies_and_the_slowest_sets_the_rate(tmp_path):
    (tmp_path / "net.edges").write_text("0 1 8Gb/s 1us\n1 2 2Gb/s 4us")
    machine = Machine(tmp_path / "net.edges", ts=TS)
    assert time_of(machine, 3, {0: 2}) == pytest.approx(TS + 5e-6 + SIZE * 4e-9)
