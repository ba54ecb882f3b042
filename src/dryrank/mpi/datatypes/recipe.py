"""How a datatype was made, for programs that take it apart."""

from typing import Any, NamedTuple

from dryrank.mpi import constants as c
from dryrank.mpi.datatypes.typemap import TypeMap


class Recipe(NamedTuple):
    """A constructor's name, the type it was called on, and its arguments in order."""

    combiner: str
    old: TypeMap | None
    arguments: dict[str, Any]

    @property
    def code(self) -> int:
        """The COMBINER constant."""
        return int(getattr(c, f"COMBINER_{self.combiner}"))

    def contents(self) -> tuple[list[int], list[int], list[TypeMap]]:
        """The integers, large counts and datatypes of MPI_Type_get_contents_c."""
        given = dict(self.arguments)
        parts = given.pop("datatypes", [] if self.old is None else [self.old])
        if self.combiner.startswith("F90"):
            return _flat(given), [], parts
        if self.combiner == "SUBARRAY":
            return [len(given["sizes"]), given.pop("order")], _flat(given), parts
        if self.combiner == "DARRAY":
            sizes = list(given["gsizes"])
            return _flat(given | {"gsizes": len(sizes)}), sizes, parts
        blocks = [len(given["displacements"])] if "displacements" in given else []
        return [], blocks + _flat(given), parts


def _flat(arguments: dict[str, Any]) -> list[int]:
    return [n for value in arguments.values() for n in (value if type(value) is list else [value])]
