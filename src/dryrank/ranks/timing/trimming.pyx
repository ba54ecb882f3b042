# cython: cdivision=True
"""Give ranks that share a heap the page faults that each would have in a heap of its own.

glibc returns the top of its heap to the system, and the next temporary array faults it in again,
which can be half of a NumPy program's time. In a shared heap other ranks' blocks prevent that. So
each rank's large blocks also get a place in an imagined heap, by the rules in mallopt(3), and the
pages that would be new there are discarded here.
"""

from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset
from posix.mman cimport MADV_DONTNEED, madvise

from dryrank.ranks.timing.counters cimport count_fresh


cdef extern from "<unistd.h>":
    int getpagesize()


cdef enum:
    MAPPED = -1  # a block that has a mapping of its own
    HEADER = 16
    TOP_PAD = 128 << 10
    FIRST_THRESHOLD = 256 << 10  # to which Python's start and NumPy's import have raised it
    LAST_THRESHOLD = 32 << 20
    MOST_HOLES = 16

cdef struct Hole:
    int64_t at, size, made

cdef struct Heap:
    int64_t top, touched, limit  # where its blocks, its resident pages and all its pages end
    int64_t threshold  # of blocks that are mapped. Twice as much at the top is returned.
    int64_t releases
    Hole holes[MOST_HOLES]

cdef Heap **heaps = NULL
cdef size_t ranks = 0
cdef size_t page = getpagesize()
cdef bint is_on = False


def begin():
    global is_on
    is_on = True


def end():
    global is_on, heaps, ranks
    cdef size_t rank
    for rank in range(ranks):
        free(heaps[rank])
    free(heaps)
    is_on, heaps, ranks = False, NULL, 0


cdef int64_t place(size_t rank, char *start, int64_t size) noexcept:
    """A block has been allocated, and holds nothing yet. Return its place, for `release`."""
    cdef Heap *heap = heap_of(rank) if is_on else NULL
    if heap is NULL:
        return UNPLACED
    cdef int64_t at, needed = size + HEADER
    cdef Hole *hole = smallest_hole(heap, needed)
    if hole is not NULL:
        hole.at += needed
        hole.size -= needed
        return hole.at - needed
    if heap.top + needed > heap.limit:
        if needed >= heap.threshold:
            discard(start, size)
            return MAPPED
        heap.limit = whole_pages(heap.top + needed + TOP_PAD)
    at, heap.top = heap.top, heap.top + needed
    if heap.top > heap.touched:
        needed = min(heap.top - heap.touched, size)
        discard(start + size - needed, needed)
        heap.touched = heap.top
    return at


cdef void release(size_t rank, int64_t at, int64_t size) noexcept:
    if at == UNPLACED or rank >= ranks:
        return
    cdef Heap *heap = heaps[rank]
    cdef Hole *hole
    cdef int index
    size += HEADER
    if at == MAPPED:
        if size <= LAST_THRESHOLD:
            heap.threshold = max(heap.threshold, whole_pages(size))
        return
    for index in range(MOST_HOLES):
        hole = &heap.holes[index]
        if hole.size and (hole.at + hole.size == at or at + size == hole.at):
            at, size, hole.size = min(at, hole.at), size + hole.size, 0
    if at + size < heap.top:
        hole = smallest_hole(heap, 0)  # with no room left, it is lost
        heap.releases += 1
        hole[0] = Hole(at, size, heap.releases)
        return
    heap.top = at
    if heap.limit - heap.top >= 2 * heap.threshold:
        heap.limit = whole_pages(heap.top + TOP_PAD)
        heap.touched = min(heap.touched, heap.limit)


cdef Hole *smallest_hole(Heap *heap, int64_t least) noexcept:
    """Of equal ones, the newest."""
    cdef Hole *best = NULL
    cdef Hole *hole
    cdef int index
    for index in range(MOST_HOLES):
        hole = &heap.holes[index]
        if hole.size >= least and (best is NULL or hole.size <= best.size - (hole.made < best.made)):
            best = hole
    return best


cdef int64_t whole_pages(int64_t size) noexcept:
    return (size + page - 1) // page * page


cdef void discard(char *start, int64_t size) noexcept:
    """Only whole pages, since the others hold the neighbours' bytes. They read as zeros again."""
    cdef int64_t first = whole_pages(<size_t> start), last = (<size_t> start + size) // page * page
    if last > first:
        madvise(<void *> first, last - first, MADV_DONTNEED)
        count_fresh((last - first) // page)


cdef Heap *heap_of(size_t rank) noexcept:
    global heaps, ranks
    cdef void *larger
    if rank >= ranks:
        larger = realloc(heaps, (2 * rank + 1) * sizeof(Heap *))
        if larger is NULL:
            return NULL
        heaps = <Heap **> larger
        memset(heaps + ranks, 0, (2 * rank + 1 - ranks) * sizeof(Heap *))
        ranks = 2 * rank + 1
    if heaps[rank] is NULL:
        heaps[rank] = <Heap *> calloc(1, sizeof(Heap))
        if heaps[rank] is not NULL:
            heaps[rank].top = heaps[rank].touched = heaps[rank].limit = page
            heaps[rank].threshold = FIRST_THRESHOLD
    return heaps[rank]
