"""All the data of an all-to-all, moved at once by the first rank to finish."""

from typing import Any

# Enough that each copy is long, and little enough to stay near the cache.
TILE_BYTES = 16 << 20


def transpose(meeting: Any) -> None:
    """Fill every rank's receive buffer, from a few senders at a time."""
    ranks, size = meeting.table.size, meeting.first.incoming.size
    layouts = [call.incoming for call in meeting.calls]
    seats = [seat for seat, layout in enumerate(layouts) if not layout.folded]
    if not size or not seats:
        return
    import numpy as np

    def blocks(data: Any) -> Any:
        return np.frombuffer(data, np.uint8).reshape(ranks, size)

    buffers = [layouts[seat].buffer for seat in seats]
    packed = [buffer.view() if buffer.dense else bytearray(buffer.nbytes) for buffer in buffers]
    targets = [blocks(data) for data in packed]
    step = min(ranks, max(1, TILE_BYTES // (ranks * size)))
    tile = np.empty((ranks, step, size), np.uint8)
    for first in range(0, ranks, step):
        parcels = meeting.deposits[first : first + step]
        for column, parcel in enumerate(parcels):
            tile[:, column] = blocks(parcel.data)
        for target, seat in zip(targets, seats, strict=True):
            target[first : first + step] = tile[seat, : len(parcels)]
    for buffer, data in zip(buffers, packed, strict=True):
        if not buffer.dense:
            buffer.write(data)
