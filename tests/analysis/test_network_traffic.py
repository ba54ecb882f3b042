from itertools import product

import pytest

from dryrank.analysis.network.embedding import embed
from dryrank.analysis.network.traffic import count_passing, load, messages_of
from dryrank.errors import InputError
from dryrank.machine.topologies.catalogue import build


def traffic(spec, pattern, seed=0):
    network = build(spec)
    return load(network, pattern, messages_of(pattern, network, seed))


def quality(guest, host, method=None):
    embedding = embed(build(guest), build(host), method)
    assert len(set(embedding.mapping)) == embedding.guest.nodes
    return embedding.congestion, embedding.dilation, embedding.expansion


def test_an_omega_switch_passes_straight_when_the_next_bits_agree():
    omega = build("omega:8")
    for source, target in product(range(8), repeat=2):
        line = source
        for stage, channel in enumerate(omega.channels_between(source, target)):
            line = (line << 1 | line >> 2) & 7
            line ^= (source ^ target) >> (2 - stage) & 1
            assert channel // 2 == 8 * stage + line


def test_2_to_7_and_6_to_4_share_a_link_of_an_omega_network():
    found = traffic("omega:8", "2:7,6:4")
    assert [pairs for pairs in found.busiest.values() if len(pairs) > 1] == [[(2, 7), (6, 4)]]


@pytest.mark.parametrize(
    ("spec", "passing"), [("omega:8", 4096), ("butterfly:8", 4096), ("crossbar:8", 40320)]
)
def test_permutations_that_pass(spec, passing):
    assert count_passing(build(spec)) == (passing, 40320)


@pytest.mark.parametrize("spec", ["ring:9", "mesh:8x8", "torus:4x6", "hypercube:5", "omega:16"])
def test_neighbour_traffic_has_no_congestion(spec):
    assert traffic(spec, "neighbour").congestion == 1


@pytest.mark.parametrize("seed", range(3))
def test_random_traffic_on_a_mesh_is_limited_by_the_bisection(seed):
    found = traffic("mesh:16x16", "random", seed)
    assert found.half_duplex_congestion >= 256 / (2 * 16)
    assert found.congestion >= 256 / (4 * 16)


def test_known_congestions():
    assert traffic("line:10", "all-to-all").congestion == 5 * 5
    assert traffic("ring:12", "shift:-3").congestion == 3
    assert traffic("mesh:8x8", "transpose").congestion == 8 - 1
    assert traffic("hypercube:8", "bit-reversal").congestion == 2 ** (8 // 2 - 1)
    assert traffic("bus:6", "complement").congestion == 6
    assert traffic("complete:6", "hotspot").slowdown == 5


def test_traffic_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 4,194,304 messages"):
        traffic("ring:100000", "all-to-all")
    with pytest.raises(InputError, match="limit of 50,000,000 hops"):
        traffic("ring:30000", "shift:5000")


def test_the_reflected_gray_code_embeds_a_ring_in_a_hypercube():
    assert embed(build("ring:8"), build("hypercube:3")).mapping == [0, 1, 3, 2, 6, 7, 5, 4]


def test_a_mesh_goes_to_its_coordinates_gray_codes_joined():
    mapping = embed(build("mesh:4x8"), build("hypercube:5")).mapping
    assert mapping == [(i ^ i >> 1) << 3 | j ^ j >> 1 for i in range(4) for j in range(8)]


@pytest.mark.parametrize(
    ("guest", "host"),
    [
        ("ring:64", "hypercube:6"),
        ("torus:4x8", "hypercube:5"),
        ("ring:16", "torus:4x4"),
        ("ring:15", "torus:3x5"),
        ("ring:35", "torus:7x5"),
        ("ring:27", "torus:3x3x3"),
        ("ring:12", "mesh:3x4"),
        ("hypercube:4", "torus:4x4"),
        ("hypercube:3", "torus:2x4"),
    ],
)
def test_perfect_embeddings(guest, host):
    assert quality(guest, host) == (1, 1, 1)


def test_imperfect_embeddings():
    assert quality("ring:6", "hypercube:3") == (1, 1, 8 / 6)
    assert quality("ring:8", "hypercube:3", "identity")[1] == 3
    assert quality("ring:9", "line:9") == (2, 2, 1)
    assert quality("mesh:4x4", "line:16", "gray")[:2] == (4 + 1, 2 * 4 - 1)
    assert quality("hypercube:6", "torus:8x8")[1] > 1
    assert quality("ring:4", "line:4", "0,1,2,3") == (2, 3, 1)
