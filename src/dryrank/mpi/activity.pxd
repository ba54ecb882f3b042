from dryrank.engine.actors cimport Operation, Process
from dryrank.engine.task cimport Task
from dryrank.mpi.status cimport Status


cdef class Activity:
    cdef public Operation operation
    cdef public bint persistent

    cpdef void report(self, Status status)
    cpdef void finish(self, Status status)
    cpdef value(self)


cpdef void set_status(Status status, int source, int tag, long long count, bint cancelled)
cpdef void copy_status(Status origin, Status status)
cpdef void empty_status(Status status)
