cimport cython

from dryrank.machine.topologies.base cimport Topology

ctypedef long long i64


cdef class Lattice(Topology):
    cdef readonly tuple sides
    cdef readonly int dimensions
    cdef i64[::1] fastest_first


cdef class Grid(Lattice):
    cdef readonly bint wraps

    @cython.locals(
        count=int, axis=i64, here=i64, stride=i64, side=i64, at=i64, goal=i64, first=i64,
        upwards=bint,
    )
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class Hypercube(Grid):
    @cython.locals(count=int, axis=i64, here=i64, bit=i64)
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class FlattenedButterfly(Lattice):
    @cython.locals(
        count=int, axis=int, here=i64, there=i64, stride=i64, slower=i64, side=i64, at=i64,
        goal=i64, number=i64,
    )
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class Tree(Topology):
    cdef readonly int children

    @cython.locals(ups=int, downs=int, top=int, step=int)
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class Illiac(Topology):
    cdef readonly int side

    @cython.locals(
        side=int, nodes=int, ahead=int, rows=int, columns=int, count=int, here=int, hop=int,
        stride=int, vertical=bint,
    )
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class CubeConnectedCycles(Topology):
    cdef readonly int dimension

    @cython.locals(
        size=int, corner=int, at=int, goal_corner=int, goal=int, forwards=int, backwards=int,
        step=int, count=int, upwards=bint,
    )
    cpdef int route(self, int source, int target, long long[::1] out) except -1


cdef class ShuffleExchange(Topology):
    cdef readonly int bits

    cpdef int shuffled(self, int node) except -1

    @cython.locals(count=int)
    cdef int shuffles(self, i64 source, i64 target) except -1

    @cython.locals(count=int, hop=int, here=int, there=int, bit=int, shared=bint)
    cpdef int route(self, int source, int target, long long[::1] out) except -1
