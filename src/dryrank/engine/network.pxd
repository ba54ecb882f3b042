cimport cython

from dryrank.engine.cache cimport fetch
from dryrank.engine.actors cimport Actor, Operation, Process
from dryrank.engine.events cimport Event, EventQueue
from dryrank.engine.mailbox cimport arrive, mailbox_of, post, warm_mail
from dryrank.engine.messages cimport Carrier, Envelope, Message, Receive
from dryrank.engine.observer cimport Observer
from dryrank.engine.progress cimport Progress, progress_of
from dryrank.engine.spares cimport Spares

cdef int STANDARD, BUFFERED, SYNCHRONOUS, DIRECT, TAKE
cdef int DEPART, ANNOUNCE, GRANT, MOVE

cdef class Network


cdef class Push(Event):
    cdef Network network
    cdef Message message

    @cython.locals(message=Message, progress=Progress)
    cpdef void fire(self)


cdef class Receipt(Event):
    cdef Network network
    cdef Message message
    cdef bint is_seen

    @cython.locals(message=Message, progress=Progress)
    cpdef void fire(self)


cdef class Network(Carrier):
    cdef readonly EventQueue queue
    cdef readonly object platform, chooser
    cdef readonly Observer observer
    cdef Spares spare_messages, spare_receives
    cdef readonly double ts, receive_overhead, call_overhead, combine
    cdef double local_ts, local_receive_overhead, local_tw, copy, inject_limit, fetch_limit
    cdef readonly long long eager_limit, messages, bytes
    cdef readonly bint handshake, holds_sender, needs_calls
    cdef bint eager_ssend, single_copy

    cpdef double latency(self, Message message) except -1
    cpdef void move(self, Message message)
    cdef Message new_message(self)
    cdef Receive new_receive(self)
    @cython.locals(receive=Receive)
    cdef void recycle(self, Operation completed)
    cpdef Operation occupy(self, Actor actor, double seconds)
    cpdef Operation send(self, Actor actor, Message message)
    @cython.locals(ts=double)
    cpdef double overhead(self, Message message) except -1
    cpdef bint leaves_at_once(self, Message message) except -1
    cpdef void admit(self, Actor actor, Message message)
    cpdef void reply(self, Message message, double time)
    cpdef Operation receive(self, Actor actor, Receive receive, double time)
    cpdef void collect(self, Actor actor, Receive receive, Message message)
    cdef bint anticipate(self, Message message) noexcept
    cdef void anticipate_further(self, Message message) noexcept
    cpdef void advance(self, Message message)
    cpdef void announce(self, Message message)
    @cython.locals(time=double)
    cpdef void match(self, Message message, Receive receive)
    cpdef void left(self, Message message)
    @cython.locals(receive=Receive)
    cpdef void moved(self, Message message, double arrival)
    @cython.locals(time=double, target=Process, local=bint, overhead=double)
    cpdef void deliver(self, Message message, Receive receive)
    @cython.final
    cdef bint _is_rendezvous(self, Message message) noexcept
    @cython.final
    cdef bint _needs_sender(self, Message message) noexcept
    cdef void _grant(self, Message message, double time)
    @cython.locals(progress=Progress, overheads=double)
    cdef void _grant_when_seen(self, Message message)
    cdef void _count(self, Message message, double time)
    @cython.locals(time=double, sender=Process, is_open=bint)
    cpdef void depart(self, Message message)
