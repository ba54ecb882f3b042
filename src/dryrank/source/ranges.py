"""How far each running `for ... in range(...)` has got, read off its variable."""

import ast
import operator
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from inspect import getattr_static
from types import CodeType, FrameType
from typing import Any, NamedTuple

from dryrank.engine.result import Place
from dryrank.source.places import user_frames
from dryrank.source.trees import callee, loops_around, names
from dryrank.source.variables import variables_of

OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: pow,
}


class Count(NamedTuple):
    loop: Place
    done: int  # turns
    length: int | None  # unless its end cannot be read without running the user's code


class _Range(NamedTuple):
    line: int
    variable: str
    arguments: list[ast.expr]


def counted_loops() -> list[Count]:
    """Those round this call, outermost first."""
    return [count for frame in user_frames() for count in _counts(frame)]


def _counts(frame: FrameType) -> list[Count]:
    loops = _ranges_around(frame.f_code, frame.f_lineno)
    if not loops:
        return []
    variables = ChainMap(variables_of(frame), frame.f_globals)
    counts = [_count(frame, loop, variables) for loop in loops]
    return [count for count in counts if count is not None]


def _count(frame: FrameType, loop: _Range, variables: Mapping[str, Any]) -> Count | None:
    values = [_whole(argument, variables) for argument in loop.arguments]
    start, stop, step = (0, *values, 1) if len(values) == 1 else (*values, 1)[:3]
    now = variables.get(loop.variable)
    if type(now) is not int or start is None or not step:
        return None
    length = None if stop is None else -((start - stop) // step)
    done, beside = divmod(now - start, step)
    if beside or done < 0 or (length is not None and done >= length):
        return None
    return Count(Place(frame.f_code.co_filename, loop.line), done, length)


@lru_cache(maxsize=1024)
def _ranges_around(code: CodeType, line: int) -> list[_Range]:
    return [
        _Range(loop.lineno, loop.target.id, loop.iter.args)
        for loop in loops_around(code.co_filename, line)
        if isinstance(loop, ast.For)
        and isinstance(loop.target, ast.Name)
        and isinstance(loop.iter, ast.Call)
        and callee(loop.iter) == "range"
        and loop.iter.args
        and loop.body[0].lineno <= line <= (loop.body[-1].end_lineno or line)
        and loop.target.id not in names(*loop.body, context=ast.Store)
    ]


def _whole(expression: ast.expr, variables: Mapping[str, Any]) -> int | None:
    try:
        return int(_number(expression, variables))
    except (LookupError, AttributeError, TypeError, ValueError, ArithmeticError):
        return None


def _number(expression: ast.expr, variables: Mapping[str, Any]) -> Any:
    value = _value(expression, variables)
    if type(value).__module__ not in ("builtins", "numpy") or not hasattr(value, "__float__"):
        raise TypeError
    return value


def _value(expression: ast.expr, variables: Mapping[str, Any]) -> Any:
    """None of the user's code is run."""
    match expression:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return variables[name]
        case ast.Attribute(owner, name):
            return getattr_static(_value(owner, variables), name)
        case ast.Subscript(owner, ast.Constant(key)):
            holder = _value(owner, variables)
            return holder[key] if type(holder) in (dict, list, tuple) else None
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand, variables)
        case ast.BinOp(left, sign, right):
            return OPERATORS[type(sign)](_number(left, variables), _number(right, variables))
        case ast.Call(ast.Name("int"), [operand]):
            return int(_number(operand, variables))
        case ast.Call(ast.Name("round"), [operand]):
            return round(_number(operand, variables))
    return None
