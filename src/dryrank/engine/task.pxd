cimport cython

from dryrank.engine.actors cimport Actor, Alarm, Operation, Process
from dryrank.engine.cache cimport (
    fetch,
    fetch_at,
    fetch_frames,
    fetch_items,
    fetch_parts,
    fetch_variables,
    innermost_frames,
    innermost_globals,
)
from dryrank.engine.events cimport Event
from dryrank.engine.mailbox cimport warm_mail
from dryrank.engine.messages cimport Message, Receive
from dryrank.engine.meter cimport Meter
from dryrank.engine.network cimport Network
from dryrank.engine.progress cimport Caller, Progress

cdef int SENDS_AHEAD, VISITS_AHEAD, GLOBALS
cdef double inf
cdef object _switch

cdef class Task


@cython.final
cdef class Running:
    cdef public Task task
    cdef public Process process

    @cython.locals(previous=Process)
    cpdef void hand_over(self, Process process)


cdef Running _running


cdef class Task(Caller):
    cdef readonly Network network
    cdef readonly object engine, greenlet, awaited
    cdef public object body, doing, streak, on_call
    cdef object hub
    cdef size_t frames, globals
    cdef readonly bint killed
    cdef int sends_ahead, refusals
    cdef public int calls
    cdef readonly long long entries
    cdef public long long site
    cdef readonly Meter meter
    cdef readonly Progress progress
    cdef public bint in_library

    cpdef void fire(self)
    cdef bint warm(self) noexcept
    cdef void warm_further(self) noexcept
    cdef void _run(self)
    cpdef void enter(self)
    cpdef void enter_call(self)
    cpdef void leave(self)
    cpdef void charge(self)
    @cython.locals(start=double)
    cpdef void compute(self, double seconds)
    cpdef void sleep(self, double seconds)
    cdef void _count_compute(self, double start, double seconds)
    @cython.locals(start=double)
    cpdef void spend(self, double seconds)
    @cython.locals(hold=Operation)
    cpdef void send(self, Message message)
    @cython.locals(hold=Operation)
    cpdef void receive(self, Receive receive)
    cpdef void sync(self)
    cpdef void poll(self)
    cpdef void attend(self)
    cpdef bint has_completed(self, Operation operation)
    @cython.locals(start=double)
    cpdef void wait(self, Operation operation)
    @cython.locals(start=double, operation=Operation)
    cpdef void wait_all(self, list operations)
    @cython.locals(start=double, operation=Operation, first=Operation, alarm=Alarm)
    cpdef list wait_any(self, list operations)
    @cython.locals(operation=Operation, index=Py_ssize_t)
    cpdef list completed(self, list operations)
    @cython.locals(start=double, hold=Operation)
    cdef double _occupy(self, double seconds) except -1
    cdef void _stall(self, Operation hold, object awaited)
    @cython.locals(start=double, is_over=bint)
    cdef double _await(self, object awaited) except -1
    @cython.final
    cdef bint _left_at_once(self, object awaited) except -1
    @cython.final
    cdef void _attend_until_woken(self, object awaited)
    @cython.final
    cdef void _visit(self, double start)
    cdef void _join_callers(self)
    @cython.locals(task=Task, following=Event)
    cdef object _successor(self)
    @cython.locals(following=Event)
    cdef Event _fire_until_a_task(self)
    cpdef void suspend(self)
