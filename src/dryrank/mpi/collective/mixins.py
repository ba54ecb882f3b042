"""The collective methods of `Comm` and `Intracomm`."""

from collections.abc import Sequence
from typing import Any

from dryrank.mpi.calls import call
from dryrank.mpi.collective import objects, operations
from dryrank.mpi.collective.agreement import barrier
from dryrank.mpi.collective.forms import forms
from dryrank.mpi.collective.objects import Combiner
from dryrank.mpi.comm.base import CommBase
from dryrank.mpi.context import endpoint
from dryrank.mpi.op import SUM
from dryrank.mpi.topology.constructors import TopologyConstructors


class CommCollectives(CommBase):
    Barrier, Ibarrier, Barrier_init = forms(operations.barrier)
    Bcast, Ibcast, Bcast_init = forms(operations.bcast)
    Gather, Igather, Gather_init = forms(operations.gather)
    Gatherv, Igatherv, Gatherv_init = forms(operations.gatherv)
    Scatter, Iscatter, Scatter_init = forms(operations.scatter)
    Scatterv, Iscatterv, Scatterv_init = forms(operations.scatterv)
    Allgather, Iallgather, Allgather_init = forms(operations.allgather)
    Allgatherv, Iallgatherv, Allgatherv_init = forms(operations.allgatherv)
    Alltoall, Ialltoall, Alltoall_init = forms(operations.alltoall)
    Alltoallv, Ialltoallv, Alltoallv_init = forms(operations.alltoallv)
    Alltoallw, Ialltoallw, Alltoallw_init = forms(operations.alltoallw)
    Reduce, Ireduce, Reduce_init = forms(operations.reduce)
    Allreduce, Iallreduce, Allreduce_init = forms(operations.allreduce)
    Reduce_scatter, Ireduce_scatter, Reduce_scatter_init = forms(operations.reduce_scatter)
    Reduce_scatter_block, Ireduce_scatter_block, Reduce_scatter_block_init = forms(
        operations.reduce_scatter_block
    )

    @call
    def barrier(self) -> None:
        """Wait for all the other ranks."""
        barrier(endpoint(self), "Barrier")

    @call
    def bcast(self, obj: Any, root: int = 0) -> Any:
        """Return a copy of the root's object."""
        return objects.bcast(endpoint(self), obj, root)

    @call
    def gather(self, sendobj: Any, root: int = 0) -> list[Any] | None:
        """Return every rank's object at the root, and None elsewhere."""
        return objects.gather(endpoint(self), sendobj, root)

    @call
    def scatter(self, sendobj: Sequence[Any] | None, root: int = 0) -> Any:
        """Return this rank's item of the root's sequence."""
        return objects.scatter(endpoint(self), sendobj, root)

    @call
    def allgather(self, sendobj: Any) -> list[Any]:
        """Return every rank's object."""
        return objects.allgather(endpoint(self), sendobj)

    @call
    def alltoall(self, sendobj: Sequence[Any]) -> list[Any]:
        """Return this rank's item of every rank's sequence."""
        return objects.alltoall(endpoint(self), sendobj)

    @call
    def reduce(self, sendobj: Any, op: Combiner = SUM, root: int = 0) -> Any | None:
        """Return all the ranks' objects combined at the root, and None elsewhere."""
        return objects.reduce(endpoint(self), sendobj, op, root)

    @call
    def allreduce(self, sendobj: Any, op: Combiner = SUM) -> Any:
        """Return all the ranks' objects combined."""
        return objects.allreduce(endpoint(self), sendobj, op)


class IntraCollectives(TopologyConstructors):
    Scan, Iscan, Scan_init = forms(operations.scan)
    Exscan, Iexscan, Exscan_init = forms(operations.exscan)

    @call
    def scan(self, sendobj: Any, op: Combiner = SUM) -> Any:
        """Return the objects of the ranks up to and including this one, combined."""
        return objects.scan(endpoint(self), sendobj, op, inclusive=True)

    @call
    def exscan(self, sendobj: Any, op: Combiner = SUM) -> Any:
        """Return the objects of the ranks before this one, combined; None at rank 0."""
        return objects.scan(endpoint(self), sendobj, op, inclusive=False)
