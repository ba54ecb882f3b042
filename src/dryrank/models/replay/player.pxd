cimport cython

from dryrank.engine.actors cimport Actor, Operation, Process
from dryrank.engine.cache cimport fetch_at
from dryrank.engine.events cimport Event, EventQueue
from dryrank.engine.messages cimport Message, Receive
from dryrank.engine.network cimport Network
from dryrank.models.replay.goal cimport Goal

cdef int STANDARD, TAKE, SEND, CALC, STARTED, COMPLETE
cdef Py_ssize_t ROW

cdef class Player


cdef class Lane(Actor):
    cdef readonly int line


cdef class Due(Event):
    cdef Player player
    cdef int milestone

    cpdef void fire(self)


cdef class Player(Operation):
    cdef EventQueue queue
    cdef Network network
    cdef list processes, lanes, released
    cdef dict further_lanes
    cdef Goal goal
    cdef int[:] needs, first
    cdef int[::1] dependents
    cdef double[:] ready
    cdef double[::1] idle_from
    cdef long long[::1] addresses
    cdef bint in_order
    cdef readonly Py_ssize_t unfinished

    @cython.locals(pair=Py_ssize_t, milestone=Py_ssize_t)
    cdef void _index(self, Goal goal)
    cdef void _warm(self, Py_ssize_t operation) noexcept
    @cython.locals(released=list, operation=int)
    cpdef void fire(self)
    @cython.locals(operation=int, process=Process, idle_from=double)
    cpdef void notify(self, Operation completed)
    @cython.locals(at=int, operation=int)
    cdef void reach(self, int milestone, double time)
    @cython.locals(
        lane=Lane, process=Process, busy_until=double, start=double, peer=int, tag=cython.longlong,
        size=cython.longlong, posted=Operation, hold=Operation, message=Message, receive=Receive,
    )
    cdef void _post(self, int operation)
    cdef void _computed(self, int operation, Process process, double start, double end)
    cdef void _finish(self, int operation, Process process, double end)
    @cython.locals(due=Due)
    cdef void _expect(self, int milestone, double time)
    cdef void _watch(self, Operation operation, int milestone)
    @cython.locals(rank=int, unit=int, lane=Lane)
    cdef Lane _lane(self, int operation)
    cpdef int _order(self, int operation) noexcept
    @cython.locals(lane=Lane)
    cdef void _tell_of_wait(self, int operation, Operation completed)
