"""The buffers that a rank has lent to operations that it has not yet seen complete."""

from collections import deque
from zlib import crc32

from dryrank.faults.races.accesses import Use
from dryrank.faults.races.clocks import Stamp, Strand
from dryrank.faults.races.footprint import Footprint, of_buffer
from dryrank.faults.races.intervals import Intervals
from dryrank.faults.races.reports import Reports
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.buffers.memory import is_folded

COPIED_UP_TO = 16384  # a copy is quicker than a checksum, and takes more memory
REMEMBERED = 32  # returned loans, in a rank that has threads


class Loan:
    """A buffer in MPI's hands. Holding it keeps its addresses from being used again."""

    __slots__ = ("buffer", "contents", "footprint", "held", "kind", "races_before", "use")
    contents: object
    races_before: int

    def __init__(self, buffer: Buffer, use: Use, kind: str) -> None:
        self.buffer = buffer
        self.footprint = of_buffer(buffer)
        self.use = use
        self.kind = kind  # of a finding about it
        self.held = False


class Pending:
    """One rank's loans. Any number of operations may read a byte, or else one may write it."""

    def __init__(self, reports: Reports) -> None:
        self.count = 0
        self.has_threads = False
        self.returned: deque[tuple[Loan, Stamp]] = deque(maxlen=REMEMBERED)
        self._reports = reports
        self._read: Intervals[Loan] = Intervals()
        self._written: Intervals[Loan] = Intervals()

    def obstacle(self, footprint: Footprint, writes: bool) -> Loan | None:
        """A loan that forbids an access."""
        if self._written.items:
            for loan in self._written.overlapping(footprint):
                return loan
        if writes and self._read.items:
            for loan in self._read.overlapping(footprint):
                return loan
        return None

    def unannounced(self, footprint: Footprint, writes: bool, strand: Strand) -> Loan | None:
        """A loan that another thread has ended, though this one cannot know it."""
        for loan, ended in self.returned:
            conflicts = (writes or loan.use.writes) and not strand.follows(ended)
            if conflicts and loan.footprint.overlaps(footprint):
                return loan
        return None

    def lend(self, loan: Loan) -> None:
        self.count += 1
        loan.held = True
        if loan.use.writes:
            loan.contents = None
            self._written.add(loan)
        else:
            loan.contents, loan.races_before = _contents(loan.buffer), self._reports.count
            self._read.add(loan)

    def take_back(self, loan: Loan) -> None:
        """End a loan. A write that was not seen, such as a library's, shows in the contents."""
        if not loan.held:
            return
        self.count -= 1
        loan.held = False
        (self._written if loan.use.writes else self._read).remove(loan)
        if (
            loan.contents is not None
            and loan.races_before == self._reports.count
            and loan.contents != _contents(loan.buffer)
        ):
            self._reports.changed(loan.kind, loan.use)


def _contents(buffer: Buffer) -> object:
    if is_folded(buffer.memory):
        return 0  # every rank writes to those pages
    return buffer.read() if buffer.nbytes <= COPIED_UP_TO else crc32(buffer.view())
