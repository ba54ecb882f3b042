cimport cython

from dryrank.engine.actors cimport Operation, Process
from dryrank.engine.cache cimport fetch, fetch_at
from dryrank.engine.messages cimport Message, Receive
from dryrank.engine.task cimport Task
from dryrank.mpi.activity cimport Activity
from dryrank.mpi.buffers.buffer cimport Buffer
from dryrank.mpi.context cimport Context, Endpoint
from dryrank.mpi.state cimport universe
from dryrank.mpi.status cimport Status, set_status

cdef int PROC_NULL, ANY_SOURCE, ANY_TAG, LARGEST_TAG
cdef long long UNLIMITED


cdef class Sending(Message):
    cdef public Endpoint end
    cdef public Buffer buffer
    cdef public Operation released
    cdef public object data
    cdef public int dest
    cdef public bint pickled, taken, blocking

    cdef void warm_data(self) noexcept


cdef class Receiving(Receive):
    cdef public Endpoint end
    cdef public Buffer buffer
    cdef public object data
    cdef public long long capacity
    cdef public bint pickled
    cdef size_t start

    cdef bint warm(self) noexcept
    @cython.locals(sent=Sending)
    cpdef void accept(self, Message message)


@cython.locals(size=int)
cpdef void check_envelope(Endpoint end, int peer, int tag, bint wildcards)
@cython.locals(context=Context, message=Sending, target=Process, size=cython.longlong)
cpdef Sending new_send(Task task, Endpoint end, Buffer buffer, data, int dest, int tag, int mode)
cpdef Sending post_send(Task task, Sending message)
cpdef void detach(Sending message)
@cython.locals(receive=Receiving)
cpdef Receiving new_receive(Task task, Endpoint end, Buffer buffer, int source, int tag, int kind)
cpdef Receiving post_receive(Task task, Receiving receive)
@cython.locals(message=Message, source=int)
cpdef void conclude(Receiving receive, Status status)


cdef class Outgoing(Activity):
    cdef readonly Sending message

    cpdef void report(self, Status status)


cdef class Incoming(Activity):
    cdef readonly Receiving receive

    cpdef void report(self, Status status)
