from dryrank.mpi.handle cimport Handle


cpdef void check_op(op, Handle datatype, bint rma=*)
cpdef fold(Handle op, left, right, Handle datatype)
