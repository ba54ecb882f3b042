cdef class Topology:
    cdef readonly str name
    cdef readonly int nodes, longest_route
    cdef readonly long long channels, switches

    cpdef int route(self, int source, int target, long long[::1] out) except -1
    cpdef double width(self, long long channel) except -1
    cpdef double length(self, long long channel) except -1
