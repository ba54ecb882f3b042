from dryrank.mpi.collective.meeting cimport Call
from dryrank.mpi.context cimport endpoint
from dryrank.mpi.state cimport running

cdef void _run(Call described, str name)
cdef _begin(Call described, str name)
