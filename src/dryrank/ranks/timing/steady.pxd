cimport cython

from dryrank.ranks.timing.delays cimport Delays
from dryrank.ranks.timing.pool cimport Pool
from dryrank.ranks.timing.spells cimport Spells

cdef double ELEMENTS, LEAST, EXPLAINS, ALIKE, BY_LAYOUT, BY_SPELL, UNEVEN
cdef double STRIKES, LEAST_LEVEL, MOST_LEVEL, LEARNING, LONGEST_DELAY, LONGEST_STALL
cdef double SLOWED, CROWD, COINCIDENCE, DISTRUST, LEAST_WEIGHT, BY_TALLY, LONGEST_WARM_UP, DRIFT, UNREPEATED
cdef double COLD_LINES, COLD_OBJECT, COLDEST
cdef int CLASSES, COLD_BURSTS


@cython.final
cdef class Streak:
    cdef double chance, factor
    cdef long long visit


@cython.final
cdef class Stretch:
    cdef int ranks
    cdef double first_seconds, first_tally
    cdef Spells spells
    cdef Delays delays
    cdef dict pools, streaks
    cdef long long chills, since_chill
    cdef Pool largest, latest
    cdef double objects, elements
    cdef unsigned int[::1] visits

    cdef void forget(self)
    cdef Pool pool(self, double objects, double elements)
    cdef unsigned int visit(self, int rank) except 0


cdef object _size_class(double tally)


cdef class Steady:
    cdef int ranks
    cdef double reach, level
    cdef dict stretches
    cdef public long long chills
    cdef public double pace, charged, work, doubt, lone_doubt, warm_up

    @cython.locals(stretch=Stretch, pool=Pool, visit=cython.longlong, tally=double, rate=double)
    @cython.locals(usual=double, explained=double, charge=double, doubt=double)
    @cython.locals(like_first=double, extra=double, by_chance=double, streak=Streak)
    cpdef double charge(
        self, int rank, long long where, double seconds, double objects, double elements, bint alone
    ) except -1
    @cython.locals(most=double)
    cdef double _warmed(
        self, Stretch stretch, Pool pool, double seconds, double objects, double tally
    ) noexcept
    @cython.locals(largest=Pool, margin=double)
    cdef Pool _model(self, Stretch stretch, Pool pool, double tally)
    @cython.locals(stretch=Stretch, pool=Pool, rate=double, usual=double)
    cpdef tuple undisturbed(self, long long where, double seconds, double objects, double elements)
    cdef void _learn(self, double delay, double seconds) noexcept
    @cython.locals(ratio=double, factor=double)
    cdef double _chance(self, double usual, double seconds) noexcept
    @cython.locals(high=double, upper=double)
    cdef double _by_crowd(
        self, Pool pool, double seconds, double tally, double usual, double explained, double spell
    ) noexcept
    @cython.locals(least=double, factor=double, most=double, count=double, expected=double)
    cdef double _by_weight(
        self, Delays delays, double usual, double seconds, double explained
    ) except -1
    @cython.locals(noise=double)
    cdef double _by_size(self, double seconds, double usual, double explained) noexcept
    @cython.locals(streak=Streak, others=double, factor=double, agreed=double)
    @cython.locals(chance=double, anew=double, by_layout=double, again=double)
    cdef double _by_habit(
        self, Stretch stretch, Pool pool, int rank, long long visit, double seconds, double tally
    ) except -1


@cython.locals(below=double)
cdef double _scatter(Pool pool) noexcept
cdef double _explained(Pool pool, double tally) noexcept
