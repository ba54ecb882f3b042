cimport cython

from dryrank.mpi.datatypes.layout cimport Layout, listed


cdef class Recipe:
    cdef readonly object combiner, parts, arguments
    cdef public bint large


@cython.final
cdef class TypeMap:
    cdef Layout _layout
    cdef public long long size, lb, extent, true_lb, true_ub
    cdef object _content
    cdef public int alignment
    cdef public bint solid, committed, predefined
    cdef readonly list pieces
    cdef public object unit, basic, name, recipe
    cdef object _pattern, _signature

    @cython.locals(made=TypeMap, recipe=Recipe)
    cpdef TypeMap copy(self)
    @cython.locals(
        piece=tuple, part=TypeMap, displacement=cython.longlong, count=cython.longlong,
        stride=cython.longlong, span=cython.longlong, low=cython.longlong, high=cython.longlong,
        start=cython.longlong, end=cython.longlong, lb=cython.longlong, ub=cython.longlong,
        is_first=bint,
    )
    cdef void _measure(self, list pieces)
    cdef void _add_data(
        self, long long low, long long high, long long count, long long stride, TypeMap part
    )
    cpdef bint is_dense(self, long long count) noexcept
    cpdef Py_ssize_t low(self, long long count) except? -1
    cpdef Py_ssize_t high(self, long long count) except? -1
    cpdef object content(self)
    cpdef Layout layout(self, long long count)
    @cython.locals(
        part=TypeMap, displacement=cython.longlong, count=cython.longlong, stride=cython.longlong,
        runs=list,
    )
    cdef Layout _lay_out(self)
