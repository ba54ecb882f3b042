cimport cython

cdef long long FEWEST_KEPT, MOST_KEPT, YOUNG
cdef double WORTH_A_LOOK


@cython.final
cdef class Pool:
    cdef readonly long long count
    cdef long long kept, stride, seen
    cdef double[::1] recent, overall
    cdef double unseen, before_spell
    cdef readonly double usual, least, low, median, upper, high

    @cython.locals(at=int, is_due=bint)
    cpdef void add(self, double rate, double seconds)
    @cython.locals(rates=list, last=Py_ssize_t)
    cdef void _sum_up(self)
