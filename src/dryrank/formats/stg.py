"""Read the Standard Task Graph Set's format, with or without costs on the edges."""

from collections import deque
from typing import NamedTuple

from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.models.graphs.listing import ListedEdge, ListedTask, Listing, quoted


class _Row(NamedTuple):
    place: str
    words: list[str]

    def whole(self, column: int, noun: str) -> int:
        word = self.words[column]
        if not (word.isdecimal() and len(word) < 19):
            raise InputError(f"{self.place}: expected {noun}, not {quoted(word)}")
        return int(word)

    def cost(self, column: int) -> float:
        try:
            return float(self.words[column])
        except ValueError:
            word = quoted(self.words[column])
            raise InputError(f"{self.place}: expected a cost, not {word}") from None


def parse_stg(text: str, path: FilePath) -> Listing:
    """A count, then `id cost n predecessors...` for each task.

    A predecessor that has a cost stands on a line of its own. The entry and exit tasks, which cost
    nothing and which the count leaves out, are dropped.

    >>> parse_stg("1 \\n 0 0 0 \\n 1 7 1 0 \\n 2 0 1 1", "g.stg").tasks
    [ListedTask(name=1, cost=7.0, place='g.stg:3')]
    """
    lines = enumerate((line.partition("#")[0].split() for line in text.split("\n")), 1)
    rows = deque(_Row(f"{path}:{number}", words) for number, words in lines if words)
    listing = Listing(str(path))
    if not rows:
        return listing
    header = rows.popleft()
    count = header.whole(0, "the number of tasks")
    if len(header.words) > 1:
        raise InputError(f"{header.place}: the first line holds the number of tasks alone")
    while rows:
        _read_task(rows, listing)
    listed = len(listing.tasks)
    entry, exit = (bool(listed) and not listing.tasks[end].cost for end in (0, -1))
    # Some files count the two dummies. One with an entry but no exit has been cut short.
    cut_short = entry and not exit and listing.tasks[0].name == 0
    if listed != count + 2 and (listed != count or cut_short):
        raise InputError(
            f"{header.place}: {count:,} tasks and two dummies are announced, but {listed:,} follow"
        )
    if entry and exit and listed > 2:
        _drop_dummies(listing)
    if any(edge.traffic for edge in listing.edges):
        listing.notes.append("An edge's cost is the time that it takes between two ranks.")
    return listing


def _read_task(rows: deque[_Row], listing: Listing) -> None:
    row = rows.popleft()
    if len(row.words) < 3:
        raise InputError(f"{row.place}: expected a task's number, cost and count of predecessors")
    task, count = row.whole(0, "a task's number"), row.whole(2, "a count of predecessors")
    listing.tasks.append(ListedTask(task, row.cost(1), row.place))
    found = [
        ListedEdge(row.whole(column, "a predecessor"), task, None, row.place)
        for column in range(3, len(row.words))
    ]
    while len(row.words) == 3 and len(found) < count and rows and len(rows[0].words) == 2:
        pair = rows.popleft()
        found.append(ListedEdge(pair.whole(0, "a predecessor"), task, pair.cost(1), pair.place))
    if len(found) != count:
        raise InputError(
            f"{row.place}: task {task} announces {count:,} predecessors, but lists {len(found):,}"
        )
    listing.edges += found


def _drop_dummies(listing: Listing) -> None:
    """Keep both if either is more than a dummy, or has a fault that must be reported."""
    first, *tasks, last = listing.tasks
    names = {task.name for task in listing.tasks}
    edges = []
    for edge in listing.edges:
        if edge.target == first.name or edge.source == last.name or edge.source not in names:
            return
        if edge.source != first.name and edge.target != last.name:
            edges.append(edge)
        elif edge.traffic:
            return
    if len(names) == len(listing.tasks):
        listing.tasks, listing.edges = tasks, edges
        listing.notes.append("The dummy entry and exit tasks are not counted.")
