"""The choices that executions have met, and a way down to one that none has taken."""

from collections.abc import Callable, Sequence
from random import Random

from dryrank.engine.result import Place
from dryrank.faults.exploration.schedule import Choice
from dryrank.faults.exploration.turns import Guide

Taste = Callable[[int, list[int], Choice], int]  # from a turn and its open picks, to one of them


class Node:
    __slots__ = ("children", "is_exhausted", "options", "waits")

    def __init__(self) -> None:
        self.options = 0
        self.waits = False  # whether waiting here is worth an execution
        self.children: dict[int, Node] = {}  # by pick
        self.is_exhausted = False

    def open_picks(self) -> list[int]:
        spent = {pick for pick, child in self.children.items() if child.is_exhausted}
        return [pick for pick in range(self.options + self.waits) if pick not in spent]


class Tree:
    """No schedule is tried twice, so a small tree is exhausted. In a large one, depth-first order
    would vary the last few choices only, so executions take turns at four tastes.
    """

    def __init__(self, seed: int) -> None:
        self.root = Node()
        self.random = Random(seed)
        self.executions = 0
        self.depth = 0  # of the first execution
        self.contested: set[Place | None] = set()  # lines that have had a latecomer
        self.is_repeatable = True

    def guide(self) -> Guide:
        """Steers the next execution."""
        taste = self._taste()
        node: Node | None = self.root

        def pick(turn: int, choice: Choice) -> int:
            nonlocal node
            width = len(choice.options)
            picks = [] if node is None or node.options != width else node.open_picks()
            picks = [each for each in picks if each < width + choice.may_wait]
            if not picks:
                picks = list(range(width + (choice.may_wait and choice.place in self.contested)))
            chosen = taste(turn, picks, choice)
            node = node and node.children.get(chosen)
            return chosen

        return pick

    def add(self, trail: Sequence[Choice]) -> None:
        path = [self.root]
        for choice in trail:
            node = path[-1]
            if node.options not in (0, len(choice.options)):
                self.is_repeatable = False
            node.options = len(choice.options)
            node.waits |= choice.waits or (choice.may_wait and choice.has_latecomer)
            if choice.has_latecomer:
                self.contested.add(choice.place)
            path.append(node.children.setdefault(choice.pick, Node()))
        if path[-1].options:
            self.is_repeatable = False
        path.pop().is_exhausted = True
        for node in reversed(path):
            spent = sum(child.is_exhausted for child in node.children.values())
            node.is_exhausted = spent >= node.options + node.waits
        if not self.executions:
            self.depth = len(trail)
        self.executions += 1

    def _taste(self) -> Taste:
        random = self.random
        if self.executions == 0:
            return lambda turn, picks, choice: picks[0]
        if self.executions % 2:  # one step off the beaten path, which makes a short schedule
            off = random.randrange(self.depth or 1)
            return lambda turn, picks, choice: (
                random.choice(picks[1:] or picks) if turn == off else picks[0]
            )
        if self.executions == 2:
            return lambda turn, picks, choice: picks[-1]
        if self.executions % 4:
            return lambda turn, picks, choice: random.choice(picks)
        return _favouritism(random)


def _favouritism(random: Random) -> Taste:
    """Keep to one order of preference, so that some ranks race ahead and others starve."""
    merits: dict[str, float] = {}

    def taste(turn: int, picks: list[int], choice: Choice) -> int:
        def merit(pick: int) -> float:
            option = choice.options[pick] if pick < len(choice.options) else choice.rank
            return merits.setdefault(f"{pick < len(choice.options)} {option}", random.random())

        return max(picks, key=merit)

    return taste
