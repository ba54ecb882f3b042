cimport cython

from dryrank.mpi.collective.layout cimport Even, Layout, Parcel
from dryrank.mpi.collective.meeting cimport Call, Meeting


cdef class Exchange(Call):
    cdef readonly Layout outgoing, incoming
    cdef bint in_place

    cpdef Exchange carry(self, Layout outgoing, Layout incoming, bint in_place)
    cpdef void release(self)
    @cython.locals(layout=Layout)
    cpdef void plan(self, Meeting meeting)
    @cython.locals(first=Exchange, model=Layout, index=int)
    cpdef void check(self, Meeting meeting)
    @cython.locals(parcel=Parcel)
    cpdef void deposit(self, Meeting meeting)
    @cython.locals(parcel=Parcel)
    cpdef void take(self, Meeting meeting)
    @cython.locals(parcel=Parcel, index=int, source=int)
    cdef void _take_blocks(self, Meeting meeting, Layout incoming)
    cdef Layout _model(self)
    cdef bint _fits(self, Layout layout, Layout model) except -1


@cython.locals(outgoing=Layout, incoming=Layout, size=cython.longlong, room=cython.longlong)
cpdef void check_edge(Exchange sender, int sent, Exchange receiver, int expected)
cdef _sizes(Layout layout, Py_ssize_t peers)
