# cython: cdivision=True
"""What each rank of this interpreter has allocated: `ledger.py`, with hooks.

A table knows each large block's rank, since any rank or the engine may free it. Of the small
blocks it has a sample, each of which stands for many. Python's objects count by their arenas.

A huge block has fresh pages, which are resident only once touched. That is looked up when it is freed.
"""

from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcmp, memset

from dryrank.engine.task cimport Running
from dryrank.ranks.timing cimport trimming
from dryrank.ranks.timing.counters cimport Calloc, Handler, Malloc, Realloc, numpy_handler

from dryrank.engine.task import running as _running
from dryrank.ranks.timing import sampler
from dryrank.ranks.timing.samples import python_place


cdef extern from "Python.h":
    ctypedef struct Allocator "PyMemAllocatorEx":
        Malloc malloc
        Calloc calloc
        Realloc realloc
        void (*free)(void *, void *) noexcept nogil

    ctypedef struct Arenas "PyObjectArenaAllocator":
        Malloc alloc
        void (*free)(void *, void *, size_t) noexcept nogil

    ctypedef enum PyMemAllocatorDomain:
        PYMEM_DOMAIN_RAW

    void PyMem_GetAllocator(PyMemAllocatorDomain, Allocator *)
    void PyMem_SetAllocator(PyMemAllocatorDomain, Allocator *)
    void PyObject_GetArenaAllocator(Arenas *)
    void PyObject_SetArenaAllocator(Arenas *)


cdef extern from "<unistd.h>":
    int getpagesize()


cdef extern from "<sys/mman.h>":
    int mincore(void *, size_t, void *)


cdef extern from "../timing/sample.h":
    cdef struct sample:
        int64_t line, length
        char *where


cdef extern from "../timing/growth.h":
    cdef struct heap:
        int64_t live, peak

    int64_t note_peak(heap *, int64_t, int64_t)


ctypedef void (*Free)(void *, void *) noexcept nogil
ctypedef void (*SizedFree)(void *, void *, size_t) noexcept nogil
ctypedef int (*Finder)(sample *) noexcept

cdef struct Block:
    size_t address
    int64_t size, place
    int rank
    bint is_rough

cdef struct Huge:
    size_t address
    int64_t size
    int64_t before  # the peak from when the older one was made until this one was
    Huge *older

cdef struct Account:
    heap exact
    int64_t rough
    int64_t recent  # the peak since the newest was made, less what freed ones had left untouched
    Huge *newest

cdef struct Growth:
    int rank, line
    int64_t nbytes

cdef enum:
    LARGE = 64 << 10
    HUGE_BLOCK = 32 << 20  # malloc may take a smaller one from pages that others have touched
    PAGES_AT_ONCE = 4096
    # Samples and arenas fall to ranks by chance. So little is left out, and small runs repeat exactly.
    SLACK = 4 << 20
    MOST_LINES = 256

cdef Running running = _running
cdef unsigned long thread = 0  # nought while nothing is counted
cdef Block *blocks = NULL  # open addressing
cdef size_t room = 0, held = 0
cdef Account *accounts = NULL
cdef size_t ranks = 0
cdef int64_t until_sample = 0, least = 0
cdef uint64_t chance = 0

cdef Finder find_line = NULL
cdef sample[MOST_LINES] lines
cdef int lines_known = 0
cdef Growth *log = NULL
cdef size_t logged = 0, log_room = 0

cdef Allocator python
cdef Arenas arenas
cdef Handler numpy
cdef Handler *handler = NULL
cdef bint installed = False


def install(least_blamed):
    global installed, thread, least, find_line, until_sample, chance
    cdef Allocator counting
    cdef Arenas counted
    least, until_sample, chance = least_blamed, LARGE, 1
    find_line = <Finder> <size_t> sampler.line_finder()
    thread = PyThread_get_thread_ident()
    if not installed:
        installed = True
        PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &python)
        PyObject_GetArenaAllocator(&arenas)
        counting, counted = python, arenas
        counting.malloc, counting.calloc = <Malloc> new_raw, <Calloc> new_raw_zeros
        counting.realloc, counting.free = <Realloc> resize_raw, <Free> free_raw
        counted.alloc, counted.free = <Malloc> new_arena, <SizedFree> free_arena
        PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &counting)
        PyObject_SetArenaAllocator(&counted)


def install_numpy(module):
    global handler, numpy
    if handler is NULL:
        handler = numpy_handler(module)
        numpy = handler[0]
        handler.malloc, handler.calloc = <Malloc> new_data, <Calloc> new_zeros
        handler.realloc, handler.free = <Realloc> resize_data, <SizedFree> free_data


def remove():
    global installed, thread, blocks, room, held, accounts, ranks, log, logged, log_room, lines_known
    global handler
    cdef Allocator present
    cdef size_t rank
    cdef Huge *huge
    thread = 0
    if handler is not NULL:
        handler[0] = numpy
        handler = NULL
    PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &present)
    if installed and present.malloc == <Malloc> new_raw:  # or else tracemalloc has come on top
        installed = False
        PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &python)
        PyObject_SetArenaAllocator(&arenas)
    for rank in range(ranks):
        while accounts[rank].newest is not NULL:
            huge = accounts[rank].newest
            accounts[rank].newest = huge.older
            free(huge)
    free(blocks)
    free(accounts)
    free(log)
    blocks, accounts, log = NULL, NULL, NULL
    room = held = ranks = logged = log_room = lines_known = 0


def add(size_t address, int64_t nbytes):
    if is_counting() and running.task is not None:
        keep(address, nbytes, False, False)


def drop(size_t address):
    forget(<void *> address)


def peak(size_t rank):
    return accounts[rank].exact.peak if rank < ranks else 0


def peaks(in_full):
    return {
        rank: accounts[rank].exact.peak if in_full else resident_peak(&accounts[rank])
        for rank in range(ranks)
        if accounts[rank].exact.peak
    }


def growth():
    places = [
        python_place(lines[at].where[: lines[at].length], lines[at].line) for at in range(lines_known)
    ]
    return [(log[at].rank, places[log[at].line], log[at].nbytes) for at in range(logged)]


# Another thread may call these without the interpreter's lock, and then they only pass it on.


cdef void *new_raw(void *context, size_t size) noexcept:
    return note_new(python.malloc(context, size), size)


cdef void *new_raw_zeros(void *context, size_t count, size_t size) noexcept:
    return note_new(python.calloc(context, count, size), count * size)


cdef void *resize_raw(void *context, void *start, size_t size) noexcept:
    forget(start)
    return note(python.realloc(context, start, size), size, False)


cdef void free_raw(void *context, void *start) noexcept:
    forget(start)
    python.free(context, start)


cdef void *new_arena(void *context, size_t size) noexcept:
    return note(arenas.alloc(context, size), size, True)


cdef void free_arena(void *context, void *start, size_t size) noexcept:
    forget(start)
    arenas.free(context, start, size)


cdef void *new_data(void *context, size_t size) noexcept:
    return note_new(numpy.malloc(context, size), size)


cdef void *new_zeros(void *context, size_t count, size_t size) noexcept:
    return note_new(numpy.calloc(context, count, size), count * size)


cdef void *resize_data(void *context, void *start, size_t size) noexcept:
    forget(start)
    return note(numpy.realloc(context, start, size), size, False)


cdef void free_data(void *context, void *start, size_t size) noexcept:
    forget(start)
    numpy.free(context, start, size)


cdef inline bint is_counting() noexcept:
    return thread == <unsigned long> PyThread_get_thread_ident()


cdef inline void *note(void *start, size_t size, bint is_rough) noexcept:
    """What is allocated during a call is the simulation's own."""
    global until_sample, chance
    if start is NULL or not is_counting() or running.task is None or running.task.calls:
        return start
    if size >= LARGE:
        keep(<size_t> start, size, is_rough, size >= HUGE_BLOCK)
        return start
    until_sample -= size
    while until_sample <= 0:  # at uneven steps, so as to fall in with no loop
        chance = chance * 6364136223846793005ULL + 1442695040888963407ULL
        until_sample += LARGE + (chance >> 33) % LARGE
        keep(<size_t> start, LARGE * 3 // 2, True, False)
    return start


cdef inline void *note_new(void *start, size_t size) noexcept:
    if size < LARGE or start is NULL or not is_counting():
        return note(start, size, False)
    cdef Block *block = block_at(start)
    if block is not NULL and block.size == size:
        return start  # NumPy has taken it from Python's allocator, where it was seen
    block = block_at(note(start, size, False))
    if block is not NULL:
        block.place = trimming.place(block.rank, <char *> start, size)
    return start


cdef inline Block *block_at(void *start) noexcept:
    cdef Block *block = &blocks[find(<size_t> start)] if held else NULL
    return block if block is not NULL and block.address else NULL


cdef inline size_t home(size_t address) noexcept:
    return <size_t> (address * 0x9E3779B97F4A7C15ULL >> 32) & (room - 1)


cdef inline size_t find(size_t address) noexcept:
    cdef size_t at = home(address)
    while blocks[at].address and blocks[at].address != address:
        at = (at + 1) & (room - 1)
    return at


cdef void keep(size_t address, int64_t size, bint is_rough, bint is_huge) noexcept:
    global held
    cdef int rank = running.task.owner.rank
    forget(<void *> address)  # another thread has freed it, or two hooks have seen it
    if not make_room(rank):
        return
    blocks[find(address)] = Block(address, size, trimming.UNPLACED, rank, is_rough)
    held += 1
    cdef Account *account = book(rank, size, is_rough)
    cdef int64_t live = account.exact.live + account.rough * (account.rough > SLACK)
    cdef int64_t more = note_peak(&account.exact, live, least)
    if is_huge:
        add_huge(account, address, size)
    account.recent = max(account.recent, live)
    if more:
        blame(rank, more)


cdef Account *book(int rank, int64_t size, bint is_rough) noexcept:
    if is_rough:
        accounts[rank].rough += size
    else:
        accounts[rank].exact.live += size
    return &accounts[rank]


cdef inline void forget(void *start) noexcept:
    global held
    if not (held and is_counting()):
        return
    cdef size_t gap = find(<size_t> start), at = gap
    if not blocks[gap].address:
        return
    book(blocks[gap].rank, -blocks[gap].size, blocks[gap].is_rough)
    if blocks[gap].size >= HUGE_BLOCK:
        drop_huge(&accounts[blocks[gap].rank], <size_t> start)
    trimming.release(blocks[gap].rank, blocks[gap].place, blocks[gap].size)
    held -= 1
    while True:  # move up each block that the gap would hide
        at = (at + 1) & (room - 1)
        if not blocks[at].address:
            break
        if (at - home(blocks[at].address)) & (room - 1) >= (at - gap) & (room - 1):
            blocks[gap], gap = blocks[at], at
    blocks[gap].address = 0


cdef void add_huge(Account *account, size_t address, int64_t size) noexcept:
    cdef Huge *huge = <Huge *> malloc(sizeof(Huge))
    if huge is not NULL:
        huge[0] = Huge(address, size, account.recent, account.newest)
        account.newest, account.recent = huge, 0


cdef void drop_huge(Account *account, size_t address) noexcept:
    """Take what it has left untouched off each peak of its lifetime."""
    cdef Huge *huge = account.newest
    while huge is not NULL and huge.address != address:
        huge = huge.older
    if huge is NULL:
        return
    cdef int64_t unused = untouched(huge)
    cdef int64_t *highest = &account.recent
    cdef Huge **link = &account.newest
    while link[0] is not huge:
        highest[0] -= unused
        highest = &link[0].before
        link = &link[0].older
    highest[0] = max(highest[0] - unused, huge.before)
    link[0] = huge.older
    free(huge)


cdef int64_t resident_peak(Account *account) noexcept:
    cdef int64_t highest = account.recent
    cdef Huge *huge = account.newest
    while huge is not NULL:
        highest = max(highest - untouched(huge), huge.before)
        huge = huge.older
    return highest


cdef int64_t untouched(Huge *huge) noexcept:
    cdef unsigned char[PAGES_AT_ONCE] is_resident
    cdef size_t page = getpagesize(), at, count, each, absent = 0
    cdef size_t end = (huge.address + huge.size) // page
    at = (huge.address + page - 1) // page
    while at < end:
        count = min(end - at, <size_t> PAGES_AT_ONCE)
        if mincore(<void *> (at * page), count * page, is_resident):
            return 0
        for each in range(count):
            absent += not is_resident[each] & 1
        at += count
    return absent * page


cdef bint make_room(size_t rank) noexcept:
    global blocks, room, accounts, ranks
    cdef Block *old = blocks
    cdef size_t at, old_room = room
    cdef void *larger
    if rank >= ranks:
        larger = realloc(accounts, (2 * rank + 1) * sizeof(Account))
        if larger is NULL:
            return False
        accounts = <Account *> larger
        memset(accounts + ranks, 0, (2 * rank + 1 - ranks) * sizeof(Account))
        ranks = 2 * rank + 1
    if 2 * held >= room:
        larger = calloc(max(2 * room, <size_t> 1024), sizeof(Block))
        if larger is NULL:
            return False
        blocks, room = <Block *> larger, max(2 * room, <size_t> 1024)
        for at in range(old_room):
            if old[at].address:
                blocks[find(old[at].address)] = old[at]
        free(old)
    return True


cdef void blame(int rank, int64_t nbytes) noexcept:
    global lines_known, log, logged, log_room
    cdef sample here
    cdef int at = 0
    cdef void *larger
    if find_line is NULL or not find_line(&here):
        return
    while at < lines_known and not is_same(&lines[at], &here):
        at += 1
    if at == MOST_LINES:
        return
    lines[at], lines_known = here, max(lines_known, at + 1)
    if logged and log[logged - 1].rank == rank and log[logged - 1].line == at:
        log[logged - 1].nbytes += nbytes
        return
    if logged == log_room:
        larger = realloc(log, (2 * logged + 64) * sizeof(Growth))
        if larger is NULL:
            return
        log, log_room = <Growth *> larger, 2 * logged + 64
    log[logged] = Growth(rank, at, nbytes)
    logged += 1


cdef bint is_same(sample *one, sample *other) noexcept:
    if one.line != other.line or one.length != other.length:
        return False
    return not memcmp(one.where, other.where, one.length)
