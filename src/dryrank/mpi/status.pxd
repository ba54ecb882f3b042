cdef object _BLANK

cdef class Status:
    cdef object _words
    cdef object __weakref__

    cpdef _fill(self, int source, int tag, long long nbytes)
