"""Programs with one planted bottleneck each. `cured=True` runs the well-written twin."""

import inspect
import queue
import random
import threading
import time

import numpy as np

import dryrank

LARGE = 2**15  # doubles: past any eager limit


def planted_lines(program):
    lines, first = inspect.getsourcelines(program)
    return {first + at for at, line in enumerate(lines) if "# planted" in line}


def world():
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    return MPI, comm, comm.rank, comm.size


def neighbours(MPI, rank, size):
    return rank - 1 if rank else MPI.PROC_NULL, rank + 1 if rank + 1 < size else MPI.PROC_NULL


def send_then_receive(cured):
    MPI, comm, rank, size = world()
    left, right = neighbours(MPI, rank, size)
    out, into = np.ones(LARGE), np.ones(LARGE)
    for _ in range(4):
        if cured:
            comm.Sendrecv(out, right, 0, into, left, 0)
        else:
            comm.Send(out, right)  # planted
            comm.Recv(into, left)
        comm.Barrier()


def ripples_that_overlap(cured):
    MPI, comm, rank, size = world()
    left, right = neighbours(MPI, rank, size)
    out, into = np.ones(LARGE), np.ones(LARGE)
    for _ in range(12):
        if cured:
            MPI.Request.Waitall([comm.Irecv(into, left), comm.Isend(out, right)])
        else:
            comm.Ssend(out, right)  # planted
            comm.Recv(into, left)


def ring_led_by_rank_zero(cured):
    _, comm, rank, size = world()
    left, right = (rank - 1) % size, (rank + 1) % size
    out, into = np.ones(1024), np.ones(1024)
    for _ in range(5):
        if cured:
            comm.Sendrecv(out, right, 0, into, left, 0)
        elif rank == 0:
            comm.Send(out, right)
            comm.Recv(into, left)
        else:
            comm.Recv(into, left)  # planted
            comm.Send(out, right)


def work_after_the_token(cured):
    MPI, comm, rank, size = world()
    left, right = neighbours(MPI, rank, size)
    if cured:
        dryrank.compute(0.01)
        comm.scan(1)
    else:
        total = comm.recv(source=left) or 0
        dryrank.compute(0.01)  # planted
        comm.send(total + 1, right)


def left_then_right(cured):
    MPI, comm, rank, size = world()
    left, right = neighbours(MPI, rank, size)
    out, into = np.ones(1), np.ones(1)
    for _ in range(3):
        if cured:
            comm.Sendrecv(out, left, 0, into, right, 0)
            comm.Sendrecv(out, right, 0, into, left, 0)
        else:
            comm.Sendrecv(out, left, 0, into, left, 0)  # planted
            comm.Sendrecv(out, right, 0, into, right, 0)  # planted
        comm.Barrier()


def work_under_a_lock(cured):
    MPI, comm, _, _ = world()
    window = MPI.Win.Allocate(8, 8, comm=comm)
    dryrank.compute(0.01 * cured)
    window.Lock(0)
    dryrank.compute(0.01 * (not cured))  # planted
    window.Accumulate(np.ones(1), 0)
    window.Unlock(0)
    window.Free()


def late_for_a_sleeping_poll(cured):
    _, comm, rank, size = world()
    dryrank.compute(0.01 * ((size + 4) / size if cured else 5 if rank == 2 else 1))  # planted
    request = comm.Ibarrier()
    while not request.Test():
        time.sleep(1e-4)
    dryrank.compute(1e-3)


def late_in_a_thread(cured):
    _, comm, rank, size = world()
    results = queue.Queue()

    def helper():
        dryrank.compute(0.01 * ((size + 4) / size if cured else 5 if rank == 2 else 1))  # planted
        results.put(1)

    threading.Thread(target=helper).start()
    dryrank.compute(1e-5)
    comm.allreduce(results.get())


def elements_through_a_helper(cured):
    _, comm, rank, size = world()

    def swap(value):
        return comm.sendrecv(value, (rank + 1) % size, source=(rank - 1) % size)  # planted

    values = [0.5] * 40
    return swap(values) if cured else [swap(value) for value in values]


def elements_in_a_while_loop(cured):
    _, comm, rank, size = world()
    out, into, at, width = np.ones(40), np.ones(40), 0, 40 if cured else 1
    while at < 40:
        comm.Send(out[at : at + width], (rank + 1) % size)  # planted
        comm.Recv(into[at : at + width], (rank - 1) % size)  # planted
        at += width


def nothing_but_messages(cured):
    _, comm, rank, _ = world()
    out, into = np.ones((2, 200 if cured else 1))
    for _ in range(1 if cured else 200):
        comm.Sendrecv(out, rank ^ 1, 0, into, rank ^ 1, 0)  # planted


def one_rank_has_more(cured):
    _, comm, rank, size = world()
    for _ in range(3):
        if cured:
            dryrank.compute(0.01 * (size + 4) / size)
        elif rank == 2:
            dryrank.compute(0.05)  # planted
        else:
            dryrank.compute(0.01)
        comm.allreduce(1)


def triangle(cured):
    _, comm, rank, size = world()
    dryrank.compute(0.01 * ((size + 1) / 2 if cured else rank + 1))  # planted
    comm.Barrier()


def the_burden_moves(cured):
    _, comm, rank, size = world()
    for step in range(size):
        dryrank.compute(0.01 * (1 + 3 / size if cured else 4 if step == rank else 1))  # planted
        comm.Barrier()


def serial_section(cured):
    _, comm, rank, size = world()
    if cured or rank == 0:
        time.sleep(0.08 / size if cured else 0.08)  # planted
    comm.Bcast(np.ones(8))
    dryrank.compute(0.01)


def one_value_at_a_time(cured):
    _, comm, rank, _ = world()
    values = np.ones(200)
    for piece in [values] if cured else np.split(values, 200):
        if rank % 2:
            comm.Recv(piece, rank - 1)  # planted
        else:
            comm.Send(piece, rank + 1)  # planted


def exchange_by_element(cured):
    _, comm, rank, size = world()
    left, right = (rank - 1) % size, (rank + 1) % size
    out, into = np.ones(40), np.ones(40)
    if cured:
        comm.Sendrecv(out, right, 0, into, left, 0)
    for i in range(0 if cured else 40):
        comm.Sendrecv(out[i : i + 1], right, 0, into[i : i + 1], left, 0)  # planted


def reduce_by_element(cured):
    _, comm, _, _ = world()
    values, one, total = np.ones(20), np.ones(1), np.ones(1)
    if cured:
        comm.Allreduce(values, values.copy())
    for i in range(0 if cured else 20):
        one[0] = values[i]
        comm.Allreduce(one, total)  # planted


def put_by_element(cured):
    MPI, comm, rank, size = world()
    values, window = np.ones(100), MPI.Win.Allocate(800, 8, comm=comm)
    window.Fence()
    for at, piece in enumerate([values] if cured else np.split(values, 100)):
        window.Put(piece, (rank + 1) % size, at)  # planted
    window.Fence()
    window.Free()


def broadcast_by_hand(cured):
    _, comm, rank, size = world()
    data = np.ones(LARGE)
    if cured:
        comm.Bcast(data)
    elif rank == 0:
        for other in range(1, size):
            comm.Send(data, other)  # planted
    else:
        comm.Recv(data, 0)  # planted


def reduction_by_hand(cured):
    MPI, comm, rank, size = world()
    data, part = np.ones(LARGE), np.ones(LARGE)
    if cured:
        comm.Reduce(data, part)
    elif rank == 0:
        for _ in range(1, size):
            comm.Recv(part, MPI.ANY_SOURCE)  # planted
    else:
        comm.Send(data, 0)


def distant_partners(cured):
    _, comm, rank, size = world()
    partner = rank ^ 1 if cured else (rank + size // 2) % size
    out, into = np.ones(LARGE), np.ones(LARGE)
    for _ in range(2):
        comm.Sendrecv(out, partner, 0, into, partner, 0)  # planted


def arrays_as_objects(cured):
    _, comm, rank, _ = world()
    data = np.ones(2**19)
    comm.Barrier()
    for _ in range(12):
        if cured:
            comm.Sendrecv_replace(data, rank ^ 1, 0, rank ^ 1, 0)
        else:
            comm.sendrecv({"field": data}, rank ^ 1, source=rank ^ 1)  # planted


def list_broadcast(cured):
    _, comm, _, _ = world()
    data = np.arange(200_000.0)
    listed = [0.5] * len(data)
    for _ in range(2):
        if cured:
            comm.Bcast(data)
        else:
            comm.bcast(listed)  # planted


def real_work_on_one_rank(cured):
    _, comm, rank, size = world()
    turns = 3_000_000 // size if cured else 3_000_000 * (rank == 1)
    total = sum(map(abs, range(turns)))  # planted
    total += 1
    comm.Barrier()


def tree_by_hand():
    _, comm, rank, size = world()
    data, step = np.ones(LARGE), 1
    while step < size:
        if rank < step and rank + step < size:
            comm.Send(data, rank + step)
        elif step <= rank < 2 * step:
            comm.Recv(data, rank - step)
        step *= 2


def even_then_odd():
    _, comm, rank, size = world()
    out, into = np.ones(LARGE), np.ones(LARGE)
    for _ in range(10):
        for phase in (0, 1):
            if rank % 2 == phase:
                comm.Send(out, (rank + 1) % size)
            else:
                comm.Recv(into, (rank - 1) % size)


def token_steps():
    _, comm, rank, size = world()
    out, into, history = np.ones(1), np.ones(1), np.ones(40)
    for step in range(40):
        comm.Sendrecv(out, (rank + 1) % size, 0, into, (rank - 1) % size, 0)
        history[step] = out[0] = into[0] + step


def two_directions_each_step():
    _, comm, rank, size = world()
    edges, rim = np.ones((2, 1)), np.ones(1)
    for _ in range(20):
        for side in (0, 1):
            comm.Sendrecv(edges[side], (rank + 1) % size, 0, rim, (rank - 1) % size, 0)
            edges[side] += rim


def equal_work_on_two_lines():
    _, comm, rank, _ = world()
    if rank % 2:
        dryrank.compute(0.01)
    else:
        dryrank.compute(0.0101)
    comm.Barrier()


def mixture(seed):
    """Random calls of every sort, alike on all ranks, with random work between them."""
    MPI, comm, rank, size = world()
    shared, own = random.Random(seed), random.Random(seed * size + rank)
    for _ in range(12):
        dryrank.compute(own.randrange(40) * 1e-6)
        count, shift = shared.choice([1, 300, 9000]), shared.randrange(1, size)
        out, into = np.ones(count), np.ones(count)
        target, source = (rank + shift) % size, (rank - shift) % size
        match shared.randrange(5):
            case 0:
                comm.Sendrecv(out, target, 0, into, source, 0)
            case 1:
                requests = [comm.Irecv(into, source), comm.Isend(out, target)]
                dryrank.compute(own.randrange(20) * 1e-6)
                MPI.Request.Waitall(requests)
            case 2:
                comm.Allreduce(out, into)
            case 3:
                comm.bcast(out, shift)
            case 4 if rank == shift:
                comm.Send(out, 0)
            case 4 if rank == 0:
                comm.Recv(into, shift)
