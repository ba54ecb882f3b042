from dryrank.mpi.datatypes.typemap cimport Recipe, TypeMap
from dryrank.mpi.state cimport observer_of


cdef TypeMap _bounded(TypeMap old, lb, extent)
cdef TypeMap _strided(TypeMap old, count, blocklength, stride)
cdef TypeMap _announced(TypeMap typemap)
