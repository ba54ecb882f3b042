cimport cython

from dryrank.faults.races.footprint cimport Footprint


@cython.final
cdef class Intervals:
    cdef dict _items, _by_scale

    @cython.locals(alike=dict)
    cpdef add(self, object item, Footprint footprint)
    @cython.locals(alike=dict, spans=list)
    cpdef remove(self, object item, Footprint footprint)
    @cython.locals(
        spans=list,
        other=Footprint,
        index=Py_ssize_t,
        scale=cython.longlong,
        start=cython.longlong,
        stop=cython.longlong,
    )
    cpdef list overlapping(self, Footprint footprint, bint one_will_do=*)


cdef object _scale(Footprint footprint)
