cdef class Handle:
    cdef public object _core
    cdef public object _constant
    cdef object __weakref__

    cpdef object _live(self)
    cpdef _release(self)

cpdef object wrap(object cls, object core)
