"""Run a test's body inside a rank."""

import inspect
from functools import wraps

from ranks import run_ranks, with_world


def in_one_rank(test):
    """The test's first parameter gets the rank's `MPI`; pytest supplies the others."""

    @wraps(test)
    def run(**fixtures):
        run_ranks(with_world(lambda MPI, world: test(MPI, **fixtures)), 1)

    signature = inspect.signature(test)
    run.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return run
