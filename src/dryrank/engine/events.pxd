cimport cython

from dryrank.engine.cache cimport fetch

cdef double inf, NEVER
cdef Py_ssize_t RECENT_CHAINS, END, LOOK_AHEAD, CROWD


cdef class Event:
    cpdef void fire(self)
    cdef bint warm(self) noexcept
    cdef void warm_further(self) noexcept
    cdef bint fires_anywhere(self) noexcept


@cython.final
cdef class EventQueue:
    cdef public double now
    cdef public bint halted, wakes_at_once
    cdef public Py_ssize_t processes
    cdef readonly Py_ssize_t size
    cdef public Py_ssize_t allowance
    cdef Py_ssize_t chains, oldest_recent, free, warmed, next_woken, wakings
    cdef long long tickets_issued
    cdef list events, woken
    cdef double[::1] times
    cdef long long[::1] heap, recent, tickets, next, ahead

    cpdef void schedule(self, Event event, double time)
    cpdef void wake(self, Event event, double time)
    cpdef long long take_ticket(self) noexcept
    @cython.locals(slot=Py_ssize_t, joined=bint)
    cpdef void schedule_in_turn(self, Event event, double time, long long ticket)
    cpdef double next_time(self) noexcept
    cdef Event upcoming(self)
    @cython.locals(slot=Py_ssize_t, following=Py_ssize_t, event=Event, upcoming=Event)
    cpdef Event pop(self)
    @cython.locals(event=Event)
    cpdef void fire(self, int most)
    @cython.locals(event=Event)
    cdef Event _pop_woken(self)
    @cython.locals(
        count=Py_ssize_t, further=Py_ssize_t, chain=Py_ssize_t, slot=Py_ssize_t, at=Py_ssize_t,
        event=Event,
    )
    cdef void _look_ahead(self)
    @cython.locals(at=Py_ssize_t, last=Py_ssize_t)
    cdef inline bint _join_chain(self, Py_ssize_t slot, double time) noexcept
    cdef inline void _sift_up(self, Py_ssize_t hole, Py_ssize_t slot) noexcept
    @cython.locals(hole=Py_ssize_t, child=Py_ssize_t)
    cdef inline void _sift_down(self, Py_ssize_t slot) noexcept
    cdef inline bint _precedes(self, Py_ssize_t one, Py_ssize_t other) noexcept
    cdef inline bint _is_short_and_cold(self) noexcept
    cdef void _grow(self, Py_ssize_t capacity)
