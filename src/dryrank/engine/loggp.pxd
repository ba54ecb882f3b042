cimport cython

from dryrank.engine.actors cimport Actor, Operation, Process
from dryrank.engine.mailbox cimport post
from dryrank.engine.messages cimport Message, Receive
from dryrank.engine.network cimport Network
from dryrank.engine.spares cimport Spares

cdef int WORK, SEND, POST, ARRIVE, HARDWARE, CLAIM, DIRECT, TAKE
cdef double WHOLE

cdef class LogGPNetwork

cpdef double snapped(double time) noexcept


@cython.final
cdef class Resource:
    cdef public double free


@cython.final
cdef class Gate:
    cdef readonly Resource cpu, nic
    cdef long long first
    cdef list parked

    cdef double opens(self) noexcept


@cython.final
cdef class Station:
    cdef readonly Gate work, send, arrive


cdef class Job(Operation):
    cdef LogGPNetwork network
    cdef int kind
    cdef long long ticket
    cdef double seconds
    cdef readonly Gate gate
    cdef readonly Message message
    cdef Receive receive

    cpdef void fire(self)


cdef class LogGPNetwork(Network):
    cdef readonly double L, o, g, G, O
    cdef list usual
    cdef Spares spare_jobs
    cdef dict others, resources

    cpdef double latency(self, Message message) except -1
    @cython.locals(job=Job)
    cpdef Operation occupy(self, Actor actor, double seconds)
    @cython.locals(job=Job)
    cpdef Operation send(self, Actor actor, Message message)
    cpdef void reply(self, Message message, double time)
    @cython.locals(job=Job)
    cpdef Operation receive(self, Actor actor, Receive receive, double time)
    @cython.locals(now=double, gate=Gate)
    cpdef void match(self, Message message, Receive receive)
    @cython.locals(now=double, gate=Gate, was_first=bint)
    cdef void attempt(self, Job job)
    @cython.locals(message=Message, unit=int, gate=Gate, arrival=double)
    cpdef void inject(self, Job job, double time)
    @cython.locals(message=Message, extra=cython.longlong)
    cpdef void handle(self, Job job, double now)
    cpdef double hold(self, Process process, Gate gate, double until) noexcept
    @cython.locals(rank=int, usual=Station)
    cdef Station station(self, Process process, int unit)
    @cython.locals(extra=cython.longlong, until=double)
    cdef void _transmit(self, Job job, double now)
    cdef void _retry(self, Job job)
    cdef Job _enqueue(self, int kind, Process process, Gate gate, double ready)
    @cython.locals(job=Job)
    cdef Job _enqueue_at(self, int kind, Process process, Gate gate, double time)
