import random

import pytest

from dryrank.engine.events import Event, EventQueue


@pytest.mark.parametrize("seed", range(5))
def test_events_come_out_by_time_and_then_by_ticket(seed):
    rng = random.Random(seed)
    queue, expected = EventQueue(), []
    for turn in range(2000):
        if expected and rng.random() < 0.4:
            expected.sort()
            time, _, event = expected.pop(0)
            assert queue.pop() is event
            assert queue.now == time
        else:
            event, time = Event(), queue.now + rng.randrange(4 + 10 * seed)
            ticket = rng.choice([turn, turn, -turn])  # some keep an earlier place
            queue.schedule_in_turn(event, time, ticket)
            expected.append((time, ticket, event))
    assert [queue.pop() for _ in expected] == [event for _, _, event in sorted(expected)]
    assert queue.size == 0
