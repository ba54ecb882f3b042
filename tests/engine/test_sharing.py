import random
from fractions import Fraction

import pytest
from bare_engine import Line, line_of, simulate


def leaving_times(joins):
    """Step one equally shared link from event to event, in exact arithmetic."""
    waiting, left, done, now = sorted(joins), {}, {}, Fraction(0)
    while waiting or left:
        until = min(
            ([waiting[0][0]] if waiting else [])
            + ([now + min(left.values()) * len(left)] if left else [])
        )
        left = {name: rest - (until - now) / len(left) for name, rest in left.items()}
        now = until
        done |= {name: now for name, rest in left.items() if rest == 0}
        left = {name: rest for name, rest in left.items() if rest}
        while waiting and waiting[0][0] == now:
            _, name, size = waiting.pop(0)
            left[name] = Fraction(size)
    return done


@pytest.mark.parametrize("seed", range(20))
def test_a_message_arrives_when_the_last_of_its_links_has_served_it(seed):
    rng = random.Random(seed)
    nodes, th = 6, 3
    flows = [
        (rng.randrange(300), *rng.sample(range(nodes), 2), rng.randint(1, 100)) for _ in range(40)
    ]
    joins = {}
    for name, (start, source, target, size) in enumerate(flows):
        route = [0] * nodes
        hops = Line(nodes).route(source, target, route)
        for link in [("out", source), ("in", target), *route[:hops]]:
            joins.setdefault(link, []).append((Fraction(start), name, size))
    served = [leaving_times(link) for link in joins.values()]
    expected = {
        name: float(max(link.get(name, 0) for link in served) + th * abs(source - target))
        for name, (_, source, target, _) in enumerate(flows)
    }

    def program(me):
        inbound = {n: me.irecv(flow[1], n) for n, flow in enumerate(flows) if flow[2] == me.rank}
        for (start, source, target, size), name in sorted(zip(flows, range(40), strict=True)):
            if source == me.rank:
                me.task.compute(start - me.task.clock)
                me.isend(target, size, name)
        me.task.wait_all(list(inbound.values()))
        return {name: receive.time for name, receive in inbound.items()}

    results = simulate(program, line_of(nodes, th=float(th), tw=1.0)).results
    assert {name: time for rank in results for name, time in rank.items()} == pytest.approx(
        expected
    )
