cimport cython

from dryrank.engine.actors cimport Process
from dryrank.engine.cache cimport fetch
from dryrank.engine.task cimport Running, Task
from dryrank.mpi.context cimport Endpoint

cdef Running _running


@cython.final
cdef class Universe:
    cdef readonly object engine, platform, start, polls
    cdef readonly list processes, jobs, findings
    cdef public object aborted, interrupted
    cdef long long _context_id
    cdef dict _owned

    cpdef own(self, kind)


cdef class Rank(Process):
    cdef readonly Universe universe
    cdef readonly int number
    cdef readonly object job, guest
    cdef public Endpoint world, alone
    cdef public bint initialized, active
    cdef public int sessions, thread_level
    cdef object _latest
    cdef dict _owned

    cdef void warm(self) noexcept
    cpdef own(self, kind)
    cpdef owned(self, kind)
    cpdef void require_active(self)


@cython.locals(task=Task)
cpdef Task running()
cpdef Rank current()
cpdef Universe universe()
cpdef observer_of(kind)
