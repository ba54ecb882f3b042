cimport cython

from dryrank.machine.topologies.base cimport Topology


cdef class Graph(Topology):
    cdef readonly object labels
    cdef readonly bint nodes_forward
    cdef int core, first_forwarder, slots
    cdef int[::1] heads, stems, anchors, row_starts, row_channels, row_heads
    cdef int[::1] distances, found, found_count, expanded_count
    cdef double[::1] widths, lengths

    @cython.locals(
        slot=int, base=int, count=int, expanded=int, position=int, vertex=int, neighbour=int
    )
    cdef int distance(self, int here, int goal) except -2

    @cython.locals(neighbour=int, nearer=bint)
    cdef bint leads_on(self, int position, int goal, int remaining) except -1

    @cython.locals(
        count=int, here=int, goal=int, spread=int, remaining=int, ways=int, position=int, skip=int
    )
    cpdef int route(self, int source, int target, long long[::1] out) except -1
    cpdef double width(self, long long channel) except -1
    cpdef double length(self, long long channel) except -1
