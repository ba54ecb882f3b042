"""Two ways to swap a value with a peer."""


def send_then_receive(comm, value, peer):
    comm.send(value, peer)  # <-
    return comm.recv(source=peer)


def take_turns(comm, value, peer):
    if comm.rank < peer:
        comm.send(value, peer)
    theirs = comm.recv(source=peer)
    if comm.rank > peer:
        comm.send(value, peer)
    return theirs
