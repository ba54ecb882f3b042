"""A function that stands before another: `wrapper.py`, on the vectorcall protocol."""

cdef extern from "Python.h":
    ctypedef struct Type "PyTypeObject":
        unsigned long tp_flags
        Py_ssize_t tp_vectorcall_offset

    const unsigned long Py_TPFLAGS_HAVE_VECTORCALL, Py_TPFLAGS_METHOD_DESCRIPTOR
    Type *Py_TYPE(obj)
    Py_ssize_t PyVectorcall_NARGS(size_t count)
    object PyObject_Vectorcall(function, PyObject **values, size_t count, PyObject *names)
    object PyVectorcall_Call(function, args, kwargs)
    object PyMethod_New(function, instance)


cdef _enter(Wrapper wrapper, PyObject **values, size_t count, PyObject *names):
    cdef Vector arguments = Vector(values, count, names)
    return wrapper.around(&arguments)


cdef class Wrapper:
    def __cinit__(self):
        # Cython has no way to declare these.
        self.entry = <void *> _enter
        Py_TYPE(self).tp_vectorcall_offset = <char *> &self.entry - <char *> <void *> self
        Py_TYPE(self).tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR

    def __call__(self, /, *args, **kwargs):
        return PyVectorcall_Call(self, args, kwargs)

    def __get__(self, instance, owner):
        return self if instance is None else PyMethod_New(self, instance)

    cdef around(self, Arguments arguments):
        raise NotImplementedError

    cdef forward(self, Arguments arguments):
        return PyObject_Vectorcall(self._function, arguments.values, arguments.count, arguments.names)

    cdef first_of(self, Arguments arguments):
        return <object> arguments.values[0] if PyVectorcall_NARGS(arguments.count) else None
