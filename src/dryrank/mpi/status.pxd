cdef object _BLANK

cdef class Status:
    cdef readonly object words
    cdef int[::1] _ints

cpdef void set_status(Status status, int source, int tag, long long nbytes, bint cancelled)
cpdef void copy_status(Status origin, Status status)
cpdef void empty_status(Status status)
