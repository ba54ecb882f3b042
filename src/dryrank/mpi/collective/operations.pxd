cimport cython

from dryrank.mpi.buffers.buffer cimport Buffer
from dryrank.mpi.buffers.parser cimport is_in_place, parse, parse_blocks
from dryrank.mpi.collective.exchange cimport Exchange
from dryrank.mpi.collective.layout cimport Even, Layout, Uneven
from dryrank.mpi.collective.meeting cimport Call
from dryrank.mpi.collective.reductions cimport Reduction

cpdef Layout whole(spec, bint writable)
cpdef Layout divided(spec, bint writable, Py_ssize_t blocks, int form)
@cython.locals(incoming=Layout)
cdef Call _collect(Exchange call, sendbuf, recvbuf, int form)
cdef Call _deal(Exchange call, sendbuf, recvbuf, int form)
cdef Call _swap(Exchange call, sendbuf, recvbuf, int form)
@cython.locals(contribution=Buffer, result=Buffer)
cdef Call _combine(Reduction call, sendbuf, recvbuf, op)
cdef bint _in_place(Call call, spec) except -1
cdef void _require_alike(Buffer contribution, Buffer result, long long count)
