cimport cython

from dryrank.engine.task cimport Task
from dryrank.mpi.state cimport running
from dryrank.mpi.wrapper cimport Arguments, Wrapper


cdef class Border(Wrapper):
    cdef object _name

    @cython.locals(task=Task)
    cdef around(self, Arguments arguments)
