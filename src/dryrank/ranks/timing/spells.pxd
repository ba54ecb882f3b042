cimport cython

from dryrank.ranks.timing.pool cimport Pool

cdef double SPELL, SENSITIVITY
cdef long long WATCHED


@cython.final
cdef class Spells:
    cdef double first, fastest, slowdown
    cdef Pool slowdowns
    cdef long long length

    cdef bint has_ended(self, double pace) noexcept
    cdef double taken_out(self, Pool pool, double seconds, double tally, double pace) except -1
