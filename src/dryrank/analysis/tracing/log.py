# cython: boundscheck=False, wraparound=False
"""The columns of a trace while it is being written. `trace.py` says what each one holds."""

from dryrank.analysis.tracing.steps import BEGIN, SEND, STALL, column
from dryrank.engine.messages import Message


class Track:
    """Where one actor has got to."""

    number: int
    last: int  # its latest step
    clock: float  # when that ended
    site: int  # of that step
    collective: bool
    receipts: int
    mark: float  # the task's, when its CPU time was last recorded
    dozed: int  # a step whose cause is not known yet, or -1
    before_stretch: int  # the step before its latest stretch of measured compute


class Log:
    """Once `full`, it overwrites one spare row and keeps nothing more."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.full = False
        self.steps = self.messages = self.tracks = 0
        rows = limit + 1
        self.kind = column("b", rows)
        self.track = column("i", rows)
        self.site = column("i", rows)
        self.previous = column("i", rows)
        self.link = column("i", rows)
        self.end = column("d", rows)
        self.done = column("d", rows)
        self.rank = column("i", rows)
        self.collective = column("b", rows)
        self.source = column("i", rows)
        self.target = column("i", rows)
        self.size = column("q", rows)
        self.tag = column("i", rows)
        self.origin = column("i", rows)
        self.send = column("i", rows)
        self.post = column("i", rows)
        self.receipts = column("i", rows)
        self.eager = column("b", rows)
        self.latency = column("d", rows)
        self.sent = column("d", rows)
        self.arrival = column("d", rows)

    def begin(self, rank: int, collective: bool, site: int, after: int, time: float) -> Track:
        track = Track.__new__(Track)
        track.number = self.tracks
        track.last = after
        track.clock = 0.0 if after < 0 else self.end[after]
        track.collective = collective
        track.receipts = 0
        track.mark = -1.0
        track.dozed = -1
        track.before_stretch = after
        self.rank[self.tracks] = rank
        self.collective[self.tracks] = collective
        self.tracks += not self.full
        self.add(track, BEGIN, site, time, -1)
        return track

    def add(self, track: Track, kind: int, site: int, end: float, link: int) -> int:
        step = self.steps
        track.clock = max(track.clock, end)
        self.kind[step] = kind
        self.track[step] = track.number
        self.site[step] = track.site = site
        self.previous[step] = track.last
        self.link[step] = link
        self.end[step] = track.clock
        track.last = step
        self.steps += not self.full
        self.full = self.full or self.steps == self.limit
        return step

    def catch_up(self, track: Track, site: int, time: float) -> None:
        """Account for time that passed unannounced, as it does while a message is posted."""
        if time <= track.clock:
            return
        if self.kind[track.last] == SEND:
            self.end[track.last] = track.clock = time
        else:
            self.add(track, STALL, site, time, -1)

    def add_message(self, message: Message, site: int, send: int, receipts: int) -> int:
        number = self.messages
        self.source[number] = message.owner.rank
        self.target[number] = message.target.rank
        self.size[number] = message.size
        self.tag[number] = message.tag & 0x7FFFFFFF
        self.origin[number] = site
        self.send[number] = send
        self.post[number] = -1
        self.receipts[number] = receipts
        self.eager[number] = message.eager
        self.sent[number] = message.posted
        self.messages += not self.full
        self.full = self.full or self.messages == self.limit
        return number

    def update(self, number: int, message: Message) -> None:
        """Keep what has become known of a message since it was posted."""
        self.eager[number] = message.eager
        self.latency[number] = message.latency
        self.arrival[number] = max(message.arrival, 0.0)
