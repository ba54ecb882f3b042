cimport cython

cdef double inf


cdef class Event:
    cpdef void fire(self)


@cython.final
cdef class EventQueue:
    cdef public double now
    cdef public bint halted, wakes_at_once
    cdef readonly Py_ssize_t size
    cdef long long tickets_issued
    cdef list events, woken
    cdef double[::1] times
    cdef long long[::1] tickets, slots

    cpdef void schedule(self, Event event, double time)
    cpdef void wake(self, Event event, double time)
    cpdef long long take_ticket(self) noexcept
    @cython.locals(hole=Py_ssize_t, slot=Py_ssize_t)
    cpdef void schedule_in_turn(self, Event event, double time, long long ticket)
    cpdef double next_time(self) noexcept
    @cython.locals(slot=Py_ssize_t, last=Py_ssize_t, hole=Py_ssize_t, child=Py_ssize_t, event=Event)
    cpdef Event pop(self)
    @cython.locals(event=Event)
    cpdef void fire(self, int most)
    cdef inline void _sift_up(self, Py_ssize_t hole, double time, long long ticket, long long slot) noexcept
    cdef inline bint _precedes(self, double time, long long ticket, Py_ssize_t at) noexcept
    cdef inline void _move(self, Py_ssize_t source, Py_ssize_t target) noexcept
    cdef void _grow(self, Py_ssize_t capacity)
