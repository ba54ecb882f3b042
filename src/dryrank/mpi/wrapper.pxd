from cpython.object cimport PyObject


cdef struct Vector:
    PyObject **values
    size_t count
    PyObject *names

ctypedef Vector *Arguments


cdef class Wrapper:
    cdef void *entry
    cdef object _function
    cdef dict __dict__
    cdef object __weakref__

    cdef around(self, Arguments arguments)
    cdef forward(self, Arguments arguments)
    cdef first_of(self, Arguments arguments)
