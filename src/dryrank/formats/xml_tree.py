"""Read XML into elements that know their lines. Nothing outside the file is ever loaded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from xml.parsers import expat

from dryrank.errors import InputError
from dryrank.formats.files import FilePath, read_bytes

MAX_DEPTH = 256
MAX_TAGS = 16_000_000  # an element takes a hundred times the room of an empty tag


@dataclass(slots=True)
class Element:
    tag: str  # without its namespace prefix
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def named(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def walk(self) -> Iterator["Element"]:
        """This element and all inside it, in the order of the file."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting.extend(reversed(element.children))


def read_xml(path: FilePath) -> Element:
    return parse_xml(read_bytes(path), path)


def parse_xml(content: bytes | str, path: FilePath) -> Element:
    """The root element. A DOCTYPE is passed over, unless it declares entities or attributes."""
    tags = content.count("<") if isinstance(content, str) else content.count(b"<")
    if tags > MAX_TAGS:
        raise InputError(f"{path}: past the limit of {MAX_TAGS:,} tags")
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        if len(open_elements) > MAX_DEPTH:
            raise InputError(f"{path}:{element.line}: nested past the limit of {MAX_DEPTH}")
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse(what: str, *_: object) -> None:
        raise InputError(f"{path}:{parser.CurrentLineNumber}: XML {what} are not supported")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = partial(refuse, "entities")
    parser.AttlistDeclHandler = partial(refuse, "attribute declarations")
    try:
        parser.Parse(content, True)
    except InputError:
        raise
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(f"{path}:{error.lineno}: malformed XML: {cause}") from None
    except (LookupError, ValueError) as error:  # the encoding that the file declares
        raise InputError(f"{path}:1: {error}; save the file as UTF-8") from None
    return open_elements[0].children[0]
