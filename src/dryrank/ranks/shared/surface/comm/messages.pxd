from dryrank.mpi.p2p.messages cimport exchange, receive, send, start_receive, start_send
from dryrank.mpi.p2p.transfer cimport Incoming, Outgoing
from dryrank.mpi.requests cimport issue
from dryrank.mpi.state cimport running
from dryrank.ranks.shared.surface.buffers.parser cimport parse_for
from dryrank.ranks.shared.surface.comm.pickles cimport await_object, receive_object, send_object
from dryrank.ranks.shared.surface.handle cimport endpoint, wrap
