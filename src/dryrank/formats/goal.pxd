cimport cython

cdef int SEND, RECEIVE, CALC
cdef long long LARGEST, MOST_UNITS
cdef dict _KINDS, _STATES


cdef class Reader:
    cdef readonly int line
    cdef int rank, opened
    cdef object goal
    cdef set ranks_seen
    cdef dict labels
    cdef list undefined

    @cython.locals(line=str, words=list)
    cpdef object read(self, list lines)
    @cython.locals(label=str)
    cdef void _statement(self, list words)
    @cython.locals(kind=int, fixed=int, lowest=int, at=int, cpu=int, nic=int, option=str)
    cdef object _operation(self, list words)
    @cython.locals(rank=cython.longlong)
    cdef long long _peer(self, str word, int lowest) except? -2
    cdef object _number(self, str word, str what, object lowest, object highest)
