cimport cython

from dryrank.engine.task cimport Task
from dryrank.mpi.buffers.buffer cimport Buffer
from dryrank.mpi.buffers.parser cimport parse
from dryrank.mpi.context cimport Endpoint, endpoint
from dryrank.mpi.handle cimport Handle
from dryrank.mpi.p2p.transfer cimport (
    Incoming,
    Outgoing,
    Receiving,
    Sending,
    conclude,
    detach,
    new_receive,
    new_send,
    post_receive,
    post_send,
)
from dryrank.mpi.state cimport running
from dryrank.mpi.status cimport Status
from dryrank.mpi.waiting cimport issue

cdef int PROC_NULL, STANDARD, BUFFERED, SYNCHRONOUS, TAKE


cpdef Buffer parsed(spec, int peer, bint writable)
cpdef Sending send_off(Task task, Sending message)
@cython.locals(task=Task, message=Sending)
cpdef start_send(Endpoint end, Buffer buffer, int dest, int tag, int mode)
@cython.locals(task=Task, receive=Receiving)
cpdef start_receive(Handle comm, Endpoint end, Buffer buffer, int source, int tag)
@cython.locals(task=Task, buffer=Buffer, message=Sending)
cdef void _send(Handle comm, spec, int dest, int tag, int mode)
@cython.locals(task=Task, buffer=Buffer, receive=Receiving)
cdef void _receive(Handle comm, spec, int source, int tag, Status status)
@cython.locals(task=Task, end=Endpoint, message=Sending, receive=Receiving)
cdef list _post_both(
    Handle comm, Buffer outgoing, int dest, int sendtag, Buffer incoming, int source, int recvtag,
    bint blocking,
)
cdef void _finish_both(list operations, Status status)
