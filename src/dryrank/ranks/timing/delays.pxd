cimport cython

cdef double STEP
cdef int CLASSES, FEWEST_COUNTED


@cython.final
cdef class Delays:
    cdef double[::1] counts
    cdef double bursts, most

    @cython.locals(at=int)
    cdef void add(self, double factor) noexcept
    cdef double count(self, double factor) noexcept
    cdef double share(self, double factor) noexcept


cdef int _class_of(double factor) noexcept
