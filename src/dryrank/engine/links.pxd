cimport cython

from dryrank.engine.events cimport Event, EventQueue

cdef double inf

cdef class Link


@cython.final
@cython.freelist(256)
cdef class Share:
    cdef readonly Link link
    cdef readonly double goal
    cdef Event watcher
    cdef public Share next


cdef class Link(Event):
    cdef EventQueue queue
    cdef list heap
    cdef readonly double slowness
    cdef double served, updated, due, burst, credit
    cdef public long long carried
    cdef readonly int count
    cdef int watchers

    @cython.locals(share=Share, free=double)
    cpdef Share join(self, double work)
    @cython.locals(now=double, time=double, first=Share)
    cpdef void catch_up(self)
    cpdef double estimate(self, Share share) noexcept
    cpdef double alone(self, Share share) noexcept
    cpdef void watch(self, Share share, Event watcher)
    cpdef void fire(self)
    @cython.locals(time=double)
    cdef void _set_alarm(self)
    @cython.locals(share=Share)
    cdef inline Share _at(self, Py_ssize_t index)
    @cython.locals(parent=Share)
    cdef void _sift_up(self, Py_ssize_t hole, Share share)
    @cython.locals(count=Py_ssize_t, hole=Py_ssize_t, child=Py_ssize_t, last=Share)
    cdef void _remove_first(self)
