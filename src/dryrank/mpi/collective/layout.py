"""How one rank's buffer divides among its peers, and its data as those peers will read it."""

from typing import Any

from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.buffers.memory import is_folded
from dryrank.mpi.buffers.parser import NOTHING, Blocks
from dryrank.mpi.datatypes.typemap import TypeMap

_NO_BLOCKS = Blocks(None, None, [], [], [])


class Parcel:
    """Packed blocks, a `stride` apart unless there are `starts`. The data may be borrowed."""

    def __init__(self, data: Any, stride: int, size: int, folded: bool) -> None:
        self.data = data
        self.folded = folded
        self.stride = stride
        self.size = size
        self.starts: list[int] | None = None
        self.sizes: list[int] | None = None

    def piece(self, index: int) -> Any:
        if self.starts is not None and self.sizes is not None:
            start = self.starts[index]
            return self.data[start : start + self.sizes[index]]
        if not self.stride:
            return self.data
        start = index * self.stride
        return self.data[start : start + self.size]

    def keep(self) -> None:
        """Stop borrowing. Only the blocks are copied, however large the memory round them."""
        if self.folded:
            return
        if self.sizes is not None:
            pieces = []
            for index in range(len(self.sizes)):
                if self.sizes[index]:
                    pieces.append(self.piece(index))
            self.repack(pieces, self.sizes)
        elif not isinstance(self.data, bytes):
            self.data = self.data.tobytes()

    def repack(self, pieces: list[Any], sizes: list[int]) -> None:
        self.data = memoryview(b"".join(pieces))
        self.sizes = sizes
        self.starts = []
        start = 0
        for size in sizes:
            self.starts.append(start)
            start += size


class Layout:
    """Blocks by peer. Two layouts of one `kind` and the same sizes hold the same types."""

    obj: Any  # what the program passed
    size: int  # of every block, in bytes, unless there are `sizes`
    sizes: list[int] | None
    typemaps: list[TypeMap]  # one for every block, or one for all
    kind: object  # None if each block has its own type
    folded: bool  # then there is nothing worth storing

    def size_of(self, index: int) -> int:
        return self.size if self.sizes is None else self.sizes[index]

    def typemap_of(self, index: int) -> TypeMap:
        return self.typemaps[index if self.kind is None else 0]

    def release(self) -> None:
        """Let go of the memory. The sizes and types stay, for ranks that are yet to come."""
        raise NotImplementedError

    def block(self, index: int) -> Buffer:
        raise NotImplementedError

    def buffers(self) -> list[Buffer]:
        raise NotImplementedError

    def store(self, index: int, data: Any) -> None:
        raise NotImplementedError

    def store_all(self, data: Any) -> None:
        """Store every block, given one after the other."""
        raise NotImplementedError

    def parcel(self) -> Parcel:
        raise NotImplementedError


class Even(Layout):
    """A buffer cut into equal blocks. If that is one block, it serves for every peer."""

    def __init__(self, buffer: Buffer, blocks: int) -> None:
        self.buffer = buffer
        self.obj = buffer.obj
        self.folded = buffer.folded
        self.whole = blocks <= 1
        self.count = buffer.count if self.whole else buffer.count // blocks
        self.size = self.count * buffer.typemap.size
        self.sizes = None
        self.typemaps = [buffer.typemap]
        self.kind = kind_of(buffer.typemap)

    def release(self) -> None:
        self.obj = None
        self.buffer = NOTHING

    def block(self, index: int) -> Buffer:
        return self.buffer if self.whole else self.buffer.part(index * self.count, self.count)

    def buffers(self) -> list[Buffer]:
        return [self.buffer]

    def store(self, index: int, data: Any) -> None:
        self.block(index).write(data)

    def store_all(self, data: Any) -> None:
        self.buffer.write(data)

    def parcel(self) -> Parcel:
        return Parcel(self.buffer.view(), 0 if self.whole else self.size, self.size, self.folded)


class Uneven(Layout):
    """The blocks of a vector call, or of one with a datatype for each."""

    sizes: list[int]

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        self.obj = blocks.obj
        self.folded = is_folded(blocks.memory)
        self.size = 0
        self.sizes = blocks.sizes
        if blocks.typemap is None:
            self.typemaps = [blocks.block(index).typemap for index in range(len(self.sizes))]
            self.kind = None
        else:
            self.typemaps = [blocks.typemap]
            self.kind = kind_of(blocks.typemap)

    def release(self) -> None:
        self.obj = None
        self.blocks = _NO_BLOCKS

    def block(self, index: int) -> Buffer:
        return self.blocks.block(index)

    def buffers(self) -> list[Buffer]:
        return [self.blocks.block(index) for index in range(len(self.sizes)) if self.sizes[index]]

    def store(self, index: int, data: Any) -> None:
        self.blocks.write(index, data)

    def store_all(self, data: Any) -> None:
        if self._is_one_run():
            assert self.blocks.memory is not None
            start = self.blocks.starts[0]
            self.blocks.memory[start : start + len(data)] = data
            return
        start, view = 0, memoryview(data)
        for index in range(len(self.sizes)):
            size = self.sizes[index]
            if size:
                self.blocks.write(index, view[start : start + size])
                start += size

    def parcel(self) -> Parcel:
        parcel = Parcel(self.blocks.memory, 0, 0, self.folded)
        if self.blocks.dense:
            parcel.starts, parcel.sizes = self.blocks.starts, self.sizes
        elif self.folded:
            parcel.starts, parcel.sizes = [0] * len(self.sizes), self.sizes
        else:
            parcel.repack([buffer.view() for buffer in self.buffers()], self.sizes)
        return parcel

    def _is_one_run(self) -> bool:
        if not self.blocks.dense or self.blocks.starts[0] < 0:
            return False
        start = self.blocks.starts[0]
        for index in range(len(self.sizes)):
            if self.blocks.starts[index] != start:
                return False
            size = self.sizes[index]
            start += size
        return True


def kind_of(typemap: TypeMap) -> object:
    unit = typemap.unit
    if unit is None or unit.basic is None:
        return typemap.signature(1)
    return unit.basic.dtype
