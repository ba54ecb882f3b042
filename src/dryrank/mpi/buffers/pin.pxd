from cpython.object cimport PyObject


cdef extern from "Python.h":
    # Py_buffer, with an owner that Cython does not count as a reference of its own
    ctypedef struct View "Py_buffer":
        void *buf
        void *obj
        Py_ssize_t len, itemsize
        char *format


# The beginnings of two structures of NumPy's stable interface
cdef struct Dtype:
    PyObject head
    PyObject *scalar
    char kind
    unsigned char letter

cdef struct Array:
    PyObject head
    char *data
    int nd
    Py_ssize_t *dimensions
    Py_ssize_t *strides
    PyObject *base
    Dtype *dtype
    unsigned int flags

cdef struct Walk:
    char *memory
    long long length
    const long long *runs
    Py_ssize_t count  # of runs
    char *packed
    long long left
    bint unpacks


cdef class Pin:
    cdef View held
    cdef long long length
    cdef unsigned char code
    cdef bint pinned

    cdef bint pin(self, obj, bint writable) except -1
    cdef Py_ssize_t start(self) noexcept
    cdef bytes head(self, long long length)
    cdef int put(self, bytes data) except -1
    cdef int copy(self, Pin source, long long length) except -1
    cdef int move(self, long long offset, Pin source, long long start, long long length) except -1
    cdef bytes gather(self, long long offset, bytes runs, tuple loops, long long length)
    cdef int scatter(
        self, long long offset, bytes runs, tuple loops, Pin source, long long start,
        long long length,
    ) except -1
    cdef Walk _begin(self, bytes runs, char *packed, long long length, bint unpacks) noexcept


cpdef Pin pinned(memory)
cpdef Py_ssize_t address_of(view) except? -1
