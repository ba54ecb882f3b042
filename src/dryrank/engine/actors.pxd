cimport cython

from dryrank.engine.events cimport Event, EventQueue

cdef class Operation


cdef class Process:
    cdef public int rank, node
    cdef public unsigned int arrivals
    cdef public bint lockstep, has_state, uses_mailbox
    cdef public object lone
    cdef public list dozers
    cdef public double receiver_free, last_envelope, last_hurried_envelope
    cdef public double speed, computing, waiting, finish
    cdef public object mailbox, cores, progress

    cdef void warm(self) noexcept
    cpdef void activate(self)
    cpdef void deactivate(self)
    @cython.locals(dozers=list, alarm=Operation)
    cpdef void nudge(self, double time)


cdef class Operation(Event):
    cdef public Process owner
    cdef public Operation waiter
    cdef public object note
    cdef public double time, begun
    cdef public int label, unit
    cdef public bint done

    cpdef void reset(self, Process owner)
    @cython.locals(waiter=Operation)
    cpdef void complete(self, double time)
    cpdef void notify(self, Operation completed)


cdef class Alarm(Operation):
    cdef EventQueue queue

    cpdef void fire(self)
    cpdef void notify(self, Operation completed)


cdef class Actor(Operation):
    cdef public EventQueue queue
    cdef public Operation last
    cdef public double clock, until, ready
    cdef public Py_ssize_t pending

    cpdef void expect(self, Operation operation)
    cpdef void notify(self, Operation completed)
    @cython.final
    cdef void _keep_if_last(self, Operation operation) noexcept
