cimport cython

from dryrank.engine.meter cimport Meter
from dryrank.engine.task cimport Task
from dryrank.ranks.timing cimport counters
from dryrank.ranks.timing.steady cimport Steady

cdef double CHILL, PACED


cdef class SteadyMeter(Meter):
    cdef public Steady steady
    cdef public object node
    cdef readonly object pace
    cdef readonly double scale, latest
    cdef double charged_at, unpaced
    cdef public bint disturbed

    @cython.locals(where=cython.longlong, rank=int, alone=bint, now=double)
    cpdef double charge(
        self, Task task, long long site, double seconds, double objects, double elements
    ) except -1
