cimport cython

from dryrank.engine.events cimport Event
from dryrank.engine.links cimport Link, Share
from dryrank.engine.messages cimport Message
from dryrank.engine.network cimport Network
from dryrank.machine.topologies.base cimport Topology


cdef class Flow(Event):
    cdef Network network
    cdef Message message
    cdef Share shares

    @cython.locals(slowest=Share, share=Share, following=Share, link=Link, latest=double)
    cpdef void fire(self)


cdef class CutThrough(Network):
    cdef Topology topology
    cdef double th, tw, local_latency, local_tw
    cdef long long[::1] route
    cdef int routed_from, routed_to, hops
    cdef long long ports
    cdef list table
    cdef dict overflow

    cpdef double latency(self, Message message) except -1
    @cython.locals(flow=Flow, source=int, target=int, hop=int, tw=double)
    cpdef void move(self, Message message)
    @cython.locals(source=int, target=int)
    cdef int _find_route(self, Message message) except -1
    @cython.locals(link=Link, share=Share)
    cdef double _join(self, Flow flow, long long number) except -1
