"""A function that stands before another. A compiled build has `wrapper.pyx`, which passes the
arguments on as they came: a tuple and a dict for each call would stay alive through its wait."""

from types import MethodType
from typing import Any

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Wrapper:
    """Called and bound like a function. A subclass says what happens `around` a call."""

    _function: Any

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.around((args, kwargs))

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def around(self, arguments: Arguments) -> Any:
        raise NotImplementedError

    def forward(self, arguments: Arguments) -> Any:
        return self._function(*arguments[0], **arguments[1])

    def first_of(self, arguments: Arguments) -> Any:
        """The first that is given by position, or None."""
        return arguments[0][0] if arguments[0] else None
