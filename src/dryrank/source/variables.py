"""Read a running frame's variables, and leave no trace."""

import sys
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any


def variables_of(frame: FrameType) -> dict[str, Any]:
    """Before Python 3.13, `f_locals` leaves a copy in the frame, which would keep arrays alive."""
    code, left = frame.f_code, frame.f_locals
    if not code.co_flags & CO_OPTIMIZED:
        return left
    variables = dict(left)
    # The program's `locals()` is the same copy, and a tracer writes it back.
    is_needed = sys.getrefcount(left) > 3 or sys.gettrace() or sys.getprofile()
    if type(left) is dict and not is_needed:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            left.pop(name, None)
    return variables
