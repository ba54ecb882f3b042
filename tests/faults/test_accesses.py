"""One statement at a time: whether it races with a pending call, or is a misuse of its own."""

import pytest

import dryrank

HEAD = """
import collections, copy, dataclasses, functools, operator, random, struct
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, peer = comm.rank, 1 - comm.rank
"""
# The first row of `grid` and the first half of `text` are being received.
PENDING = """
@dataclasses.dataclass
class Field:
    cells: object
    alias = property(lambda self: self.cells, lambda self, value: None)

def finish():
    MPI.Request.Waitall(requests)
    return ones

grid, ones, text = np.zeros((3, 4)), np.ones(4), bytearray(16)
records = grid.view([("x", "f8"), ("y", "f8")]).reshape(-1)
rows, fields = collections.UserList(grid), [Field(row) for row in grid]
below = np.arange(12).reshape(3, 4) >= 4
requests = [comm.Ibcast(grid[0], 0), comm.Ibcast(memoryview(text)[:8], 0)]
if rank:
    {}
finish()
"""
RACING_AND_HARMLESS = [
    ("fields[0].cells += 1", "fields[1].cells += 1"),
    ("fields[0].alias *= 2", "fields[1].alias *= 2"),
    ("rows[0] -= 1", "rows[1] -= 1"),
    ("records[1]['y']", "records[2]['y']"),
    ("np.negative(ones, out=(grid[0],))", "np.negative(ones, out=(grid[1],))"),
    ("np.dot(np.eye(4), ones, grid[0])", "np.dot(np.eye(4), ones, grid[1])"),
    ("np.add(grid, 1, out=grid, where=~below)", "np.add(grid, 1, out=grid, where=below)"),
    ("np.copyto(grid, 1, where=~below)", "np.copyto(grid, 1, where=below)"),
    ("np.where(below, 0, grid)", "np.where(below, grid, 0)"),
    ("np.putmask(grid, ~below, 1)", "np.putmask(grid, below, 1)"),
    ("np.fill_diagonal(grid, 1)", "np.fill_diagonal(grid[1:], 1)"),
    ("grid.astype('f4', copy=False)", "grid.astype('f8', copy=False)"),
    ("np.asarray(grid, int)", "np.asarray(grid, float)"),
    ("grid.T.reshape(12)", "grid.reshape(12)"),
    ("np.einsum('ij->j', grid)", "np.einsum('ij->ji', grid)"),
    ("np.take(grid, 0, axis=0)", "np.take(grid, 1, axis=0)"),
    ("np.delete(grid, 1, 0)", "np.delete(grid, 0, 0)"),
    ("np.trace(grid)", "np.trace(grid, -1)"),
    ("grid.T.flat[3]", "grid.T.flat[2]"),
    ("grid.item(0, 2)", "grid.item(2, 0)"),
    ("np.dot(*(grid[0], ones))", "np.dot(*(grid[1], ones))"),
    ("sum(row for row in grid)", "sum(row.size for row in grid)"),
    ("sum(list(grid))", "sum([list(grid)], [])"),
    ("list(map(np.sum, list(grid)))", "list(map(len, list(grid)))"),
    ("functools.reduce(np.add, grid)", "functools.reduce(np.add, grid[1:])"),
    ("operator.add(grid, 1)", "operator.add([grid], [1])"),
    ("copy.copy(grid)", "copy.copy([grid])"),
    ("bool(grid[0, :1])", "bool([grid]), bool(text)"),
    ("random.shuffle(text)", "random.shuffle(list(grid))"),
    ("struct.pack_into('d', text, 4, 1)", "struct.pack_into('d', text, 8, 1)"),
    ("struct.Struct('d').unpack_from(text)", "struct.Struct('d').unpack_from(text, 8)"),
    ("text.startswith(b'a')", "text.endswith(b'a')"),
    ("grid[0] * ones, finish()", "grid[0] * finish()"),
    ("np.dot(grid[0], ones), finish()", "np.dot(grid[0], finish())"),
    ("MPI.COMM_SELF.bcast(obj={0: grid})", "MPI.COMM_SELF.bcast(obj={0: grid[1:]})"),
    ("MPI.COMM_SELF.gather(fields[0])", "MPI.COMM_SELF.gather(fields[1])"),
    ("MPI.SUM.Reduce_local(ones, grid[0])", "MPI.SUM.Reduce_local(ones, grid[1])"),
    (
        "MPI.DOUBLE.Pack(grid[0], bytearray(32), 0, comm)",
        "MPI.DOUBLE.Pack(grid[1], bytearray(32), 0, comm)",
    ),
]

WINDOW = """
cells, one, old = np.zeros(4), np.ones(1), np.ones(1)
win, group = MPI.Win.Create(cells, 8, comm=comm), comm.group.Incl([peer])
{}
win.Free()
"""
EPOCH = WINDOW.format("win.Fence()\n{}\nwin.Fence()")
# Each has a wrong word and a right one for its gap.
MISUSE = [
    ("a = np.ones(4); comm.Allreduce(a[:2], a[{}])", "1:3", "2:", "invalid-argument"),
    ("a = np.ones(2); comm.Allgather({}, a)", "a[rank:][:1]", "MPI.IN_PLACE", "invalid-argument"),
    ("comm.Gatherv(np.ones(2), [np.ones(4), (2, {})])", "[0, 1]", "[2, 0]", "invalid-argument"),
    (
        "pairs = MPI.DOUBLE.Create_vector(2, 2, {}).Commit()\n"
        "comm.Sendrecv(np.ones(4), peer, recvbuf=[np.ones(6), 1, pairs])",
        "1",
        "3",
        "invalid-argument",
    ),
    (
        "record = MPI.Datatype.Create_struct([1, 1], [0, {}], [MPI.INT, MPI.DOUBLE]).Commit()\n"
        "comm.Bcast([np.zeros(1, np.dtype('i4, f8', align=True)), 1, record])",
        "4",
        "8",
        "invalid-argument",
    ),
    (
        "comm.Bcast([memoryview(bytearray(8)).cast('i'), MPI.{}])",
        "FLOAT",
        "INT",
        "invalid-argument",
    ),
    ("comm.Split({})", "-rank", "MPI.UNDEFINED * rank", "invalid-argument"),
    (
        "comm.send(b'hi', 0) if rank else comm.{}",
        "Recv(bytearray(99))",
        "recv()",
        "type-mismatch",
    ),
    (
        WINDOW.format(
            "win.Post(group); win.Start(group); win.Put(one, peer); win.Complete()\n"
            "dryrank.compute(1); done = win.Test() or {}; cells[0]; done or win.Wait()"
        ),
        "False",
        "win.Wait()",
        "rma-race",
    ),
    ("comm.Ibarrier().{}()", "Free", "Wait", "invalid-argument"),
    (
        "comm.Allreduce(MPI.IN_PLACE if {} else np.ones(1), np.ones(1))",
        "rank",
        "True",
        "collective-mismatch",
    ),
    (
        "a = np.ones(1); request = comm.Isendrecv_replace(a, peer); {}; request.Wait()",
        "a[0]",
        "len(a)",
        "buffer-race",
    ),
    (
        "line, halo = comm.Create_cart([2], [False]), np.ones(2)\n"
        "request = line.Ineighbor_allgather(np.ones(1), halo); halo[{}] = 0; request.Wait()",
        "peer",
        "rank",
        "buffer-race",
    ),
    (
        "a, file = np.ones(2), MPI.File.Open(comm, __file__)\n"
        "request = file.Iread_at(0, a[:1]); a[{}]; request.Wait(); file.Close()",
        "0",
        "1",
        "buffer-race",
    ),
    (EPOCH.format("win.Fetch_and_op(one, {}, peer)"), "one", "old", "invalid-argument"),
    (EPOCH.format("win.Put(np.arange({}), peer)"), "4", "4.0", "type-mismatch"),
    (
        EPOCH.format("win.Accumulate(one.astype({} if rank else 'f8'), 0)"),
        "'i8'",
        "'f8'",
        "rma-race",
    ),
    (EPOCH.format("win.{}(one, peer)"), "Rput", "Put", "rma-epoch"),
    (EPOCH.format("win.Fence(MPI.MODE_NOPUT); win.{}(one, peer)"), "Put", "Get", "rma-epoch"),
    (EPOCH.format("win.Fence(rank * MPI.MODE_{})"), "NOPRECEDE", "NOSTORE", "rma-epoch"),
    (
        WINDOW.format(
            "win.Post(group); comm.Barrier(); {}; win.Start(group); win.Complete(); win.Wait()"
        ),
        "win.Lock(peer); win.Unlock(peer)",
        "pass",
        "rma-epoch",
    ),
    (
        WINDOW.format(
            "request = comm.Isend(cells[:1], peer); comm.Recv(old); win.Fence()\n"
            "win.Put(one, peer, {}); win.Fence(); request.Wait()"
        ),
        "0",
        "1",
        "rma-race",
    ),
    (
        WINDOW.format(
            "win.Lock(peer); win.Put(one, peer); win.Unlock(peer)\n"
            "comm.Allreduce(MPI.IN_PLACE, np.ones({})); cells[0]"
        ),
        "0",
        "1",
        "rma-race",
    ),
    (
        "win, cell = MPI.Win.Create_dynamic(comm=comm), np.zeros(1); win.Attach(cell)\n"
        "address = comm.allgather(MPI.Get_address(cell))[peer]\n"
        "win.Lock(peer); win.Put(np.ones(1), peer, address); {}\n"
        "comm.Barrier(); win.Detach(cell); win.Unlock(peer); win.Free()",
        "pass",
        "win.Flush(peer)",
        "rma-race",
    ),
]


@pytest.fixture
def kinds(tmp_path):
    def check(name, body, executions=1):
        (tmp_path / name).write_text(f"import dryrank{HEAD}{body}")
        findings = dryrank.check(tmp_path / name, 2, executions=executions).findings
        return [finding.kind for finding in findings[:1]]

    return check


@pytest.mark.parametrize(("racing", "harmless"), RACING_AND_HARMLESS)
def test_a_statement_races_only_if_it_touches_the_pending_bytes(kinds, racing, harmless):
    assert kinds("racing.py", PENDING.format(racing)) == ["buffer-race"]
    assert kinds("harmless.py", PENDING.format(harmless)) == []


@pytest.mark.parametrize(("body", "wrong", "right", "kind"), MISUSE, ids=range(len(MISUSE)))
def test_one_word_makes_a_misuse(kinds, body, wrong, right, kind):
    assert kinds("wrong.py", body.format(wrong), 3) == [kind]
    assert kinds("right.py", body.format(right), 3) == []
