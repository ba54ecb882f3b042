cimport cython

from dryrank.formats.words cimport Words
from dryrank.models.replay.goal cimport Goal

cdef int SEND, RECEIVE, CALC, STARTED, COMPLETE
cdef long long LARGEST, MOST_UNITS


@cython.final
cdef class Reader:
    cdef Words words
    cdef Goal goal
    cdef int rank, opened
    cdef set ranks_seen
    cdef dict labels
    cdef list undefined

    @cython.locals(words=Words, closes=int)
    cpdef Goal read(self)
    @cython.locals(words=Words)
    cdef void _outside(self)
    @cython.locals(words=Words)
    cdef void _statement(self)
    @cython.locals(words=Words)
    cdef void _dependency(self, int state)
    @cython.locals(words=Words)
    cdef int _kind(self) except -1
    @cython.locals(
        words=Words, kind=int, fixed=int, at=int, peer=int, cpu=int, nic=int, size=cython.longlong,
        tag=cython.longlong,
    )
    cdef int _operation(self) except -1
    @cython.locals(rank=cython.longlong)
    cdef int _peer(self, int index, int lowest) except -2
