cimport cython

from dryrank.mpi.handle cimport Handle
from dryrank.mpi.members cimport Members
from dryrank.mpi.state cimport Rank, current


@cython.final
cdef class Context:
    cdef readonly long long id
    cdef readonly Members group, peers
    cdef readonly object members
    cdef readonly int size
    cdef readonly Context remote
    cdef readonly bint first
    cdef readonly dict meetings
    cdef public object nodes


@cython.final
cdef class Endpoint:
    cdef readonly Context context
    cdef readonly int rank
    cdef public Rank owner
    cdef public long long sequence
    cdef public object topology
    cdef dict _owned


@cython.locals(near=Context, far=Context)
cpdef Context new_intercontext(Members first, Members second)
@cython.locals(rank=Rank, end=Endpoint)
cpdef Endpoint endpoint(Handle comm)
