cimport cython

from dryrank.engine.cache cimport fetch
from dryrank.engine.actors cimport Process
from dryrank.engine.messages cimport Envelope, Message, Receive

cdef int PEEK
cdef Py_ssize_t LONGEST_SCAN


@cython.final
cdef class Line:
    cdef Envelope head, tail
    cdef object backlog

    cpdef void append(self, Envelope envelope)
    @cython.locals(_=Py_ssize_t, previous=Envelope, envelope=Envelope)
    cpdef Envelope find(self, long long context, int source, long long tag, bint remove)
    cdef bint is_empty(self) noexcept
    cdef void warm(self) noexcept
    cpdef bint discard(self, Envelope envelope)
    @cython.locals(envelope=Envelope)
    cpdef list contents(self)
    cdef void _remove(self, Envelope envelope, Envelope previous)
    cdef void _unlink(self)
    cdef object _index(self)


cdef class Mailbox:
    cdef readonly Line posted, early

    @cython.locals(receive=Receive)
    cpdef void arrive(self, Message message)
    @cython.locals(message=Message)
    cpdef void post(self, Receive receive)
    @cython.locals(message=Message)
    cpdef Message peek(self, long long context, int source, long long tag)
    @cython.locals(line=Line)
    cpdef bint withdraw(self, Envelope envelope)


@cython.locals(mailbox=Mailbox, line=Line)
cpdef Mailbox mailbox_of(Process process)
cpdef void arrive(Message message)
cpdef void post(Receive receive)
@cython.locals(lone=Envelope)
cpdef void warm_mail(Process process) noexcept
cdef bint _pair(Process process, Message message, Receive receive) except -1
cdef void _leave_if_empty(Process process)
