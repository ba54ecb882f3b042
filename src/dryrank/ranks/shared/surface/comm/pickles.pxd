cimport cython

from dryrank.engine.task cimport Task
from dryrank.mpi.p2p.messages cimport send_off
from dryrank.mpi.p2p.transfer cimport (
    Receiving,
    Sending,
    conclude,
    new_receive,
    new_send,
    post_receive,
)
from dryrank.mpi.state cimport running
from dryrank.ranks.shared.surface.handle cimport Handle, endpoint
from dryrank.ranks.shared.surface.pickling cimport dumps, loads

cdef int PROC_NULL, TAKE


@cython.locals(task=Task)
cpdef Sending send_object(Handle comm, obj, int dest, int tag, int mode)
@cython.locals(task=Task, receive=Receiving)
cpdef Receiving receive_object(Handle comm, room, int source, int tag)
@cython.locals(receive=Receiving)
cpdef await_object(Handle comm, room, int source, int tag, status)
