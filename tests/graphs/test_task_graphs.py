import operator
import random
from collections import defaultdict
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import dryrank
from dryrank import InputError, Machine

SCHEDULERS = ["list", "heft", "work-stealing"]


def random_graph(seed, tasks=14, costs=(0, 1, 2, 5, 9), **traffic):
    generator = random.Random(seed)
    names = generator.sample(range(tasks), tasks)
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"cost": generator.choice(costs)}) for name in range(tasks))
    for later in range(1, tasks):
        for _ in range(generator.randrange(2 + seed % 3)):
            amounts = {key: generator.choice(values) for key, values in traffic.items()}
            graph.add_edge(names[generator.randrange(later)], names[later], **amounts)
    return graph


def weighted(costs, edges=(), attribute="cost"):
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"cost": cost}) for name, cost in costs.items())
    graph.add_weighted_edges_from(edges, attribute)
    return graph


def assert_feasible(graph, run, delay=lambda edge: 0):
    slots = {slot.task: slot for slot in run.schedule}
    assert len(run.schedule) == len(slots) == len(graph)
    for parent, child, edge in graph.edges(data=True):
        apart = slots[parent].rank != slots[child].rank
        assert slots[child].start >= slots[parent].end + apart * delay(edge) - 1e-12
    by_rank = defaultdict(list)
    for slot in run.schedule:
        by_rank[slot.rank].append(slot)
    for own in by_rank.values():
        assert all(first.end <= then.start + 1e-12 for first, then in pairwise(own))
    assert run.outcome == "finished"
    assert run.makespan == pytest.approx(max(slot.end for slot in run.schedule))
    assert run.makespan >= run.lower_bound * (1 - 1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_measures_agree_with_enumeration(seed):
    graph = random_graph(seed, tasks=11)
    found = dryrank.graph(graph)

    def length(path):
        return sum(graph.nodes[task]["cost"] for task in path)

    paths = [path for task in graph for path in nx.all_simple_paths(graph, task, set(graph))]
    assert found.work == length(graph)
    assert found.span == max(map(length, paths)) == length(found.critical_path)
    assert nx.is_path(graph, found.critical_path)
    assert found.max_concurrency == max(map(len, nx.antichains(graph)))
    assert [*map(set, found.levels)] == [*map(set, nx.topological_generations(graph))]


@pytest.mark.parametrize("seed", range(20))
def test_the_largest_antichain_is_that_of_matching_the_transitive_closure(seed):
    graph = random_graph(seed, tasks=120)
    pairs = nx.Graph((a, ("after", b)) for a, b in nx.transitive_closure_dag(graph).edges)
    joins = len(nx.bipartite.maximum_matching(pairs, set(pairs) & set(graph))) // 2
    assert dryrank.graph(graph).max_concurrency == len(graph) - joins


def test_more_tasks_can_run_at_once_than_the_widest_level_holds():
    found = dryrank.graph(nx.DiGraph(["ab", "ax", "bc", "by", "cz"]))
    assert (found.height, found.width, found.max_concurrency) == (4, 2, 3)
    assert found.average_concurrency == 6 / 4


def test_as_many_ranks_as_the_width_reach_the_average_concurrency():
    graph = random_graph(4, tasks=60, costs=[1])
    found = dryrank.graph(graph)
    assert dryrank.graph(graph, found.width).makespan == found.height


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("seed", range(12))
def test_free_edges_give_a_schedule_within_grahams_bound(scheduler, seed):
    graph, ranks = random_graph(seed, tasks=40), 1 + seed % 5
    run = dryrank.graph(graph, ranks, scheduler=scheduler, seed=seed)
    assert_feasible(graph, run)
    assert run.makespan.is_integer()  # the machine's microseconds are not in it
    assert run.makespan <= run.work / ranks + run.span
    assert sum(run.computing) == run.work


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("seed", range(6))
def test_an_edge_takes_its_stated_time_between_ranks(scheduler, seed):
    graph = random_graph(seed, tasks=30, cost=(0, 3, 7))
    assert_feasible(graph, dryrank.graph(graph, 3, scheduler=scheduler), lambda edge: edge["cost"])


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize(
    "machine, least_tw",
    [
        (Machine(ranks_per_node=2, bandwidth="5GB/s", local_bandwidth="10GB/s"), 1e-10),
        (Machine("ring", switching="store-and-forward", node_speeds={"1": 3}), 1e-9),
        (Machine("hypercube", offload=False, buffer_space=100), 1e-9),
        (Machine("loggp"), 0),
        (Machine("logp"), 0),
    ],
)
def test_schedules_hold_on_any_machine(scheduler, machine, least_tw):
    for seed in range(3):
        graph = random_graph(seed, tasks=30, size=(0, 50, 100_000))
        run = dryrank.graph(graph, 4, machine=machine, scheduler=scheduler, unit="50us")
        assert_feasible(graph, run, lambda edge: edge["size"] * least_tw)
        rank = {slot.task: slot.rank for slot in run.schedule}
        assert run.bytes == sum(
            size for a, b, size in graph.edges(data="size") if rank[a] != rank[b]
        )


@pytest.mark.parametrize("scheduler, start_ups", [("list", 1), ("heft", 1), ("work-stealing", 2)])
def test_a_fork_pays_for_one_message(scheduler, start_ups):
    fork = weighted(dict.fromkeys("abc", "1ms"), [("a", "b", 5000), ("a", "c", 5000)], "size")
    run = dryrank.graph(fork, 2, machine=Machine("ring", ts="2us", tw="1ns"), scheduler=scheduler)
    assert run.makespan == pytest.approx(2e-3 + start_ups * 2e-6 + 5000e-9)


def test_heft_keeps_work_together_when_edges_are_dear():
    fork = weighted(dict.fromkeys("abc", 1), [("a", "b", 10), ("a", "c", 10)])
    assert dryrank.graph(fork, 2, scheduler="list").makespan == 12
    run = dryrank.graph(fork, 2)
    assert (run.scheduler, run.makespan, run.messages) == ("heft", 3, 0)


def textbook_heft(graph, speeds):
    """The paper's algorithm, with nothing done for speed."""
    slowness = sum(1 / speed for speed in speeds) / len(speeds)
    upward, placed, busy = {}, {}, [[] for _ in speeds]
    for task in reversed(list(nx.topological_sort(graph))):
        tails = [edge["cost"] + upward[child] for child, edge in graph[task].items()]
        upward[task] = graph.nodes[task]["cost"] * slowness + max(tails, default=0)
    for task in sorted(graph, key=upward.get, reverse=True):
        options = []
        for rank, speed in enumerate(speeds):
            inputs = [(*placed[parent], edge["cost"]) for parent, edge in graph.pred[task].items()]
            start = max([end + cost * (at != rank) for end, at, cost in inputs], default=0)
            length = graph.nodes[task]["cost"] / speed
            for begin, end in sorted(busy[rank]):
                if start + length > begin:
                    start = max(start, end)
            options.append((start + length, rank, start))
        end, rank, start = min(options)
        placed[task] = end, rank
        busy[rank].append((start, end))
    return placed


@pytest.mark.parametrize("seed", range(10))
def test_heft_runs_as_the_published_algorithm_plans(seed):
    amounts = np.random.default_rng(seed).uniform(1, 9, 500).tolist()
    graph = random_graph(seed, tasks=40, costs=amounts, cost=amounts)
    run = dryrank.graph(graph, 3, machine=Machine("ring", node_speeds={"1": 2, "2": 0.7}))
    planned = textbook_heft(graph, [1, 2, 0.7])
    for slot in run.schedule:
        assert (slot.end, slot.rank) == pytest.approx(planned[slot.task])


def test_the_seed_decides_who_steals_from_whom():
    graph = random_graph(2, tasks=80)
    runs = [dryrank.graph(graph, 5, scheduler="work-stealing", seed=seed) for seed in (1, 1, 2)]
    assert runs[0].schedule == runs[1].schedule != runs[2].schedule


def test_a_dask_graphs_tasks_give_their_values():
    pytest.importorskip("dask")
    tasks = {"x": 3, "y": (operator.neg, "x"), "z": (pow, "x", 2), "all": (sum, ["y", "z"])}
    run = dryrank.graph(tasks, 2, compute="off")
    assert run.values == {"x": 3, "y": -3, "z": 9, "all": 6}
    assert (run.work, run.span, run.makespan) == (4, 3, 3)
    with pytest.raises(InputError, match="cycle: a → b → a"):
        dryrank.graph({"a": (abs, "b"), "b": (abs, "a")})


def test_a_dask_collection_is_computed_and_its_blocks_are_the_traffic():
    array = pytest.importorskip("dask.array")
    matrix = np.arange(1600.0).reshape(40, 40)
    blocks = array.from_array(matrix, chunks=20)
    run = dryrank.graph(blocks @ blocks.T, 4, scheduler="list")
    assert np.array_equal(run.value, matrix @ matrix.T)
    assert run.bytes >= 20 * 20 * 8 and 0 < run.span <= run.makespan
