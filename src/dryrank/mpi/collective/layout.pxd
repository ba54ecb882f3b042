cimport cython

from dryrank.mpi.buffers.buffer cimport Buffer
from dryrank.mpi.buffers.parser cimport Blocks
from dryrank.mpi.datatypes.typemap cimport TypeMap


@cython.final
cdef class Parcel:
    cdef readonly object data
    cdef long long stride, size
    cdef list starts, sizes
    cdef bint folded

    cdef piece(self, Py_ssize_t index)
    @cython.locals(index=Py_ssize_t)
    cdef void keep(self)
    @cython.locals(start=cython.longlong, size=cython.longlong)
    cdef void repack(self, list pieces, list sizes)


cdef class Layout:
    cdef readonly object obj, kind
    cdef readonly long long size
    cdef readonly list sizes
    cdef readonly bint folded
    cdef list typemaps

    cdef long long size_of(self, Py_ssize_t index) except -1
    cdef TypeMap typemap_of(self, Py_ssize_t index)
    cdef void release(self)
    cdef Buffer block(self, Py_ssize_t index)
    cdef void store(self, Py_ssize_t index, data)
    cdef void store_all(self, data)
    cdef Parcel parcel(self)


cdef class Even(Layout):
    cdef readonly Buffer buffer
    cdef bint whole
    cdef long long count

    cdef void release(self)
    cdef Buffer block(self, Py_ssize_t index)
    cdef void store(self, Py_ssize_t index, data)
    cdef void store_all(self, data)
    cdef Parcel parcel(self)


cdef class Uneven(Layout):
    cdef Blocks blocks

    cdef void release(self)
    cdef Buffer block(self, Py_ssize_t index)
    cdef void store(self, Py_ssize_t index, data)
    @cython.locals(index=Py_ssize_t, start=cython.longlong, size=cython.longlong)
    cdef void store_all(self, data)
    @cython.locals(parcel=Parcel)
    cdef Parcel parcel(self)
    @cython.locals(index=Py_ssize_t, start=cython.longlong, size=cython.longlong)
    cdef bint _is_one_run(self) except -1


cdef kind_of(TypeMap typemap)
