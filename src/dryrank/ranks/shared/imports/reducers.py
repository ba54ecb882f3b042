"""Ways to pickle that the host's libraries have registered, as Dask does for every exception.

A real rank would not have them, and its pickles would not import those libraries.
"""

from copyreg import dispatch_table

from dryrank.ranks.isolation.listed import is_known
from dryrank.ranks.shared.patches import Patches
from dryrank.source.modules import package_of


def hide_unlisted(patches: Patches) -> None:
    for kind, reducer in list(dispatch_table.items()):
        is_listed = is_known(package_of(str(getattr(reducer, "__module__", "builtins"))))
        if not is_listed and is_known(package_of(str(kind.__module__))):
            patches.callback(dispatch_table.__setitem__, kind, dispatch_table.pop(kind))
