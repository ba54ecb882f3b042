import random

import pytest
from bare_engine import line_of, simulate

from dryrank.engine.actors import Process
from dryrank.engine.mailbox import Mailbox, arrive, mailbox_of, post
from dryrank.engine.messages import ANY, CLAIM, PEEK, Carrier, Message, Receive


class Pairs(Carrier):
    def __init__(self):
        self.pairs = []

    def match(self, message, receive):
        self.pairs.append((message, receive))


def fits(message, receive):
    return (
        message.context == receive.context
        and receive.source in (ANY, message.source)
        and receive.tag in (ANY, message.tag)
    )


@pytest.mark.parametrize("spell", [1, 90])  # of mostly messages, and then of mostly receives
@pytest.mark.parametrize("seed", range(12))
def test_matching_equals_a_search_of_plain_lists(seed, spell):
    rng = random.Random(seed)
    process, carrier = Process(), Pairs()
    process.mailbox = Mailbox()
    messages, receives, expected = [], [], []
    for turn in range(500):
        context, source, tag = rng.randrange(2), rng.randrange(2 + seed), rng.randrange(3)
        if spell == 1 and (messages or receives) and rng.random() < 0.8:  # keeps it nearly empty
            other = rng.choice(messages + receives)
            context, source, tag = other.context, max(other.source, 0), max(other.tag, 0)
        if rng.random() < (0.8 if turn // spell % 2 else 0.2):
            message = Message(process, process, context, source, tag, 0)
            message.carrier = carrier
            arrive(message)
            messages.append(message)
        else:
            receive = Receive(process, context, rng.choice([ANY, source]), rng.choice([ANY, tag]))
            post(receive)
            receives.append(receive)
        if receives and rng.random() < 0.02 and mailbox_of(process).withdraw(receives[0]):
            del receives[0]
        for pair in ((m, r) for m in messages for r in receives if fits(m, r)):
            expected.append(pair)
            messages.remove(pair[0])
            receives.remove(pair[1])
            break
    assert carrier.pairs == expected
    mailbox = mailbox_of(process)
    assert (mailbox.messages(), mailbox.receives()) == (messages, receives)


@pytest.mark.parametrize("handshake", [False, True])
def test_messages_of_one_sender_never_overtake(handshake):
    sizes = [900, 1, 5000, 1, 700, 8000, 2]

    def program(me):
        if me.rank == 0:
            far = [me.isend(5, 1)]
            me.task.wait_all(far + [me.isend(2, size) for size in sizes])
        elif me.rank == 5:
            me.recv(0)
        elif me.rank == 2:
            return [me.recv(ANY, ANY).size for _ in sizes]
        return None

    platform = line_of(6, th=50.0, tw=1.0, eager_limit=1000, handshake=handshake)
    assert simulate(program, platform).results[2] == sizes


def test_a_wildcard_takes_the_message_that_arrives_first():
    def program(me):
        if me.rank == 0:
            return [me.recv(ANY).source for _ in range(3)]
        me.task.compute({1: 25.0, 2: 0.0, 3: 1.0}[me.rank])
        return me.send(0)

    assert simulate(program, line_of(4, th=10.0)).results[0] == [2, 3, 1]


def test_a_probe_leaves_the_message_and_a_matched_probe_keeps_it():
    def program(me):
        if me.rank == 0:
            return me.task.wait_all([me.isend(1, 500), me.isend(1, 7)])
        peeked, claimed, taken = me.recv(0, kind=PEEK), me.recv(0, kind=CLAIM), me.recv(0)
        late = Receive(me.task.owner, 0, 0, 0)
        me.engine.network.collect(me.task, late, claimed)
        me.task.wait(late)
        return peeked.size, claimed.size, taken.size

    result = simulate(program, line_of(2, tw=1.0, eager_limit=100))
    assert result.results[1] == (500, 500, 7)
    assert result.time == 507
