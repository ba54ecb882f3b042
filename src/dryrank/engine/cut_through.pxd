cimport cython

from dryrank.engine.cache cimport fetch
from dryrank.engine.events cimport Event
from dryrank.engine.links cimport Links
from dryrank.engine.messages cimport Message
from dryrank.engine.network cimport Network
from dryrank.engine.spares cimport Spares
from dryrank.machine.topologies.base cimport Topology

cdef class CutThrough

cdef long long PAIR_BASE
cdef int NONE

cdef long long _pair(Message message) noexcept


cdef class Flow(Event):
    cdef readonly CutThrough network
    cdef readonly Message message
    cdef readonly double work, earliest, delay
    cdef int shares
    cdef bint is_counted

    cpdef void prepare(self, CutThrough network, Message message)
    cpdef void fire(self)
    @cython.locals(message=Message)
    cdef bint warm(self) noexcept
    cdef bint fires_anywhere(self) noexcept
    @cython.locals(network=CutThrough, message=Message)
    cpdef void finish(self)


cdef class CutThrough(Network):
    cdef readonly Topology topology
    cdef readonly double th, flight, message_gap
    cdef double tw, acknowledgements, pacing_loss, local_latency, memory_tw
    cdef bint equal_hops
    cdef int regimes, local_regimes
    cdef long long[::1] regime_sizes, local_sizes, route
    cdef double[::1] extra_latencies, efficiencies, local_efficiencies
    cdef int routed_from, routed_to, hops, ranks
    cdef object wiring
    cdef long long first_channel, injection, ejection, memory
    cdef readonly Links links
    cdef long long tabled
    cdef int[::1] table
    cdef Spares spare_flows
    cdef dict lines
    cdef object leaving, entering

    @cython.locals(source=int, target=int, hops=int, hop=int, length=double)
    cpdef double latency(self, Message message) except -1
    cpdef void move(self, Message message)
    @cython.locals(pair=object)
    cpdef void clear(self, Message message)
    @cython.locals(flow=Flow, hop=int, least=double, work=double)
    cpdef void cross(self, Message message)
    cpdef long long wire_size(self, Message message) except -1
    @cython.locals(least=double, regime=int, efficiency=double)
    cpdef void weigh(self, Flow flow)
    @cython.locals(number=cython.longlong)
    cpdef double inject(self, Flow flow) except -1
    @cython.locals(number=cython.longlong)
    cpdef double eject(self, Flow flow) except -1
    cpdef double enter(self, Flow flow, long long channel) except -1
    @cython.locals(pair=object)
    cdef bint _is_first(self, dict lines, Message message) except -1
    cdef double _count_in(self, Flow flow) except -1
    @cython.locals(link=int)
    cdef void _acknowledge(self, Message message, double work)
    @cython.locals(flow=Flow, least=double, size=double, regime=int, number=cython.longlong)
    cdef void _copy(self, Message message)
    cdef int _find_route(self, int source, int target) except -1
    @cython.locals(flow=Flow)
    cdef Flow _new_flow(self, Message message)
    @cython.final
    cdef int _link(self, long long number) except -1
    @cython.final
    @cython.locals(link=int)
    cdef double _join(self, Flow flow, long long number, double work) except -1
