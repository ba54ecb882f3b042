cimport cython


@cython.final
cdef class Sizes:
    cdef readonly Py_ssize_t length, rows
    cdef long long common
    cdef long long[::1] peers, values

    @cython.locals(low=Py_ssize_t, high=Py_ssize_t, middle=Py_ssize_t)
    cdef Py_ssize_t row_of(self, Py_ssize_t peer) except -2
    @cython.locals(row=Py_ssize_t)
    cdef Py_ssize_t of(self, Py_ssize_t peer) except -1
    @cython.locals(row=Py_ssize_t, total=cython.longlong)
    cpdef Py_ssize_t total(self) noexcept
    @cython.locals(row=Py_ssize_t)
    cdef bint equals(self, Sizes other) noexcept
