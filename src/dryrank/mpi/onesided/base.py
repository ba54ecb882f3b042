"""What a window knows without asking another rank."""

from operator import index
from typing import Any

from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.memory import address_of
from dryrank.mpi.buffers.public import buffer, expose
from dryrank.mpi.errors import error
from dryrank.mpi.facets import HasAttributes, HasErrhandler
from dryrank.mpi.group import Group
from dryrank.mpi.handle import expect, wrap
from dryrank.mpi.info import Info, hints
from dryrank.mpi.onesided.port import Port
from dryrank.mpi.state import current


class WinBase(HasAttributes, HasErrhandler):
    """The part of `Win` that all of its mixins build on."""

    _kind = "Win"

    def _port(self) -> Port:
        port: Port = self._live()
        if port.freed:
            raise error(c.ERR_WIN, "the window has been freed")
        if port.process is not current():
            raise error(c.ERR_WIN, "the window was made by another rank")
        return port

    def __buffer__(self, flags: int, /) -> memoryview:
        return self._port().exposure.memory[:]

    def tomemory(self) -> buffer:
        """Return this rank's memory in the window."""
        return expose(self.__buffer__(0), self)

    def Get_group(self) -> Group:
        """Return the window's ranks as a group."""
        return wrap(Group, self._port().window.context.group)

    def Set_info(self, info: Info) -> None:
        """Add hints; the simulation keeps them and ignores them."""
        self._port().hints.update(hints(expect(info, Info)))

    def Get_info(self) -> Info:
        """Return the hints that are in force."""
        return Info.Create(self._port().hints)

    def Get_name(self) -> str:
        """Return the name that this rank gave it."""
        return attributes.get_name(self) if self else "MPI_WIN_NULL"

    def Get_attr(self, keyval: int) -> Any:
        """Return the value cached under a key, or None."""
        port = self._port()
        predefined = {
            c.WIN_BASE: address_of(port.exposure.memory),
            c.WIN_SIZE: len(port.exposure.memory),
            c.WIN_DISP_UNIT: port.exposure.unit,
            c.WIN_CREATE_FLAVOR: port.window.flavor,
            c.WIN_MODEL: c.WIN_UNIFIED,
        }
        key = index(keyval)
        return predefined[key] if key in predefined else attributes.get_attr(self, key)

    @property
    def attrs(self) -> tuple[int, int, int]:
        """The address, size and displacement unit of this rank's memory."""
        exposure = self._port().exposure
        return address_of(exposure.memory), len(exposure.memory), exposure.unit

    group = property(Get_group)
    info = property(Get_info, Set_info)
    name = property(Get_name, HasAttributes.Set_name)
    group_size = property(lambda self: len(self._port().everyone), doc="The number of ranks.")
    group_rank = property(lambda self: self._port().rank, doc="The caller's rank.")
    flavor = property(lambda self: self._port().window.flavor, doc="How the window was made.")
    model = property(lambda self: self.Get_attr(c.WIN_MODEL), doc="The memory model.")
