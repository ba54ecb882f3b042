import cython

from dryrank.mpi.buffers.buffer cimport Buffer, locate, usable
from dryrank.mpi.datatypes.typemap cimport TypeMap
from dryrank.mpi.handle cimport Handle

cdef dict _BY_FORMAT
cdef list _BY_CODE, _FOLDED_REGIONS

@cython.final
cdef class Blocks:
    cdef readonly object obj, memory, datatype
    cdef readonly TypeMap typemap
    cdef readonly list counts, sizes, starts
    cdef readonly bint dense
    cdef list _datatypes

    cpdef Buffer block(self, Py_ssize_t i)
    cpdef object read(self, Py_ssize_t i)
    cpdef write(self, Py_ssize_t i, object data)

cpdef bint is_in_place(object spec) noexcept
cpdef bint is_integral(object value) except -1
cpdef Buffer parse(object spec, bint writable)
cpdef Buffer parse_blocks(object spec, bint writable, long long blocks)
@cython.locals(made=Buffer, typemap=TypeMap)
cdef Buffer _whole(object obj, bint writable, Handle datatype, long long count)
cdef Buffer _usual(object spec, bint writable)
@cython.locals(usual=Buffer, datatype=Handle, offset=cython.longlong, length=cython.longlong, total=cython.longlong)
cdef Buffer _parse(object spec, bint writable, long long blocks)
cdef tuple _items(object spec, bint list_is_pair)
cdef tuple _memory(object obj, object datatype, bint writable)
@cython.locals(typemap=TypeMap)
cdef long long _extent(Handle datatype) except -1
@cython.locals(extent=cython.longlong)
cdef long long _entries(long long length, Handle datatype) except -1
