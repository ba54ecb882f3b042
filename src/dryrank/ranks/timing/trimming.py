"""Give ranks that share a heap the page faults that each would have in a heap of its own.

A compiled build uses the twin, `trimming.pyx`, in its place. Here no allocator is hooked.
"""


def begin() -> None:
    """Follow each rank's large blocks from now on."""


def end() -> None:
    """Forget them."""
