import cython

from dryrank.mpi.buffers.pin cimport Pin
from dryrank.mpi.datatypes.typemap cimport TypeMap
from dryrank.mpi.handle cimport Handle

cdef long long _WORTH_FOLDING

@cython.final
cdef class Buffer(Pin):
    cdef readonly object obj
    cdef object _memory
    cdef readonly Handle datatype
    cdef readonly TypeMap typemap
    cdef readonly long long offset, count, nbytes
    cdef readonly bint dense, folded

    cpdef object view(self)
    cpdef object read(self)
    @cython.locals(start=cython.longlong, length=cython.longlong)
    cpdef write(self, object data)
    cpdef copy_from(self, Buffer source)
    cpdef Buffer part(self, long long first, long long count)

@cython.locals(made=Buffer)
cdef Buffer _buffer(
    object obj, object memory, long long offset, long long count, Handle datatype, TypeMap typemap
)
@cython.locals(typemap=TypeMap)
cpdef TypeMap usable(Handle datatype, long long count)
@cython.locals(typemap=TypeMap, low=cython.longlong, high=cython.longlong)
cpdef Buffer locate(object obj, object memory, long long offset, long long count, Handle datatype)
