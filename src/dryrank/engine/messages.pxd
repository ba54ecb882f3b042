from dryrank.engine.actors cimport Operation, Process

cdef double inf

cdef class Message
cdef class Receive


cdef class Envelope(Operation):
    cdef Envelope next
    cdef public int source
    cdef public long long context, tag
    cdef public double posted
    cdef public bint cancelled

    cdef void address(self, Process owner, long long context, int source, long long tag)
    cpdef bint matches(self, long long context, int source, long long tag) noexcept


cdef class Carrier:
    cdef bint anticipate(self, Message message) noexcept
    cdef void anticipate_further(self, Message message) noexcept
    cpdef void advance(self, Message message)
    cpdef void match(self, Message message, Receive receive)


cdef class Message(Envelope):
    cdef public Process target
    cdef public Receive receive
    cdef public Carrier carrier
    cdef public long long size
    cdef public double latency, arrival, announced, scale
    cdef public int mode, stage
    cdef public bint eager, hidden, awaits_receipt

    cpdef void fill(
        self, Process owner, Process target, long long context, int source, long long tag,
        long long size, int mode,
    )
    cpdef void fire(self)
    cdef bint warm(self) noexcept
    cdef void warm_further(self) noexcept
    cdef bint fires_anywhere(self) noexcept
    cdef void warm_data(self) noexcept
    cpdef void arrived(self, double time)


cdef class Receive(Envelope):
    cdef public Message message
    cdef public int kind
    cdef public double attended

    cpdef void fill(self, Process owner, long long context, int source, long long tag, int kind)
    cpdef void accept(self, Message message)
