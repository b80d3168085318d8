"""The grammar, and a program as a list of calls. It has no loop and no definition, so every program ends."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from cen_core.domain.errors import InputError
from cen_core.language.tokens import pattern

if TYPE_CHECKING:
    import lark

MAX_CALLS = 100
MAX_NESTING = 8

GRAMMAR = r"""
start: statement? (_END statement?)*
statement: [NAME "="] call
call: NAME "(" (argument ("," argument)* ","?)? ")"
argument: [NAME "="] _value
list: "[" (_value ("," _value)* ","?)? "]"
_value: call | list | STRING | NUMBER | NAME

_END: ";" | NEWLINE
NEWLINE: /\n/
NAME: /[^\W\d]\w*/
NUMBER: /-?(\d{1,9}(\.\d{0,20})?|\.\d{1,20})/
STRING: /"(?:[^"\\\n]|\\.)*+"/ | /'(?:[^'\\\n]|\\.)*+'/ | /“[^”\n]*+”/
%ignore /[^\S\n]+/
%ignore /#[^\n]*/
"""

_MOST_TOKENS = 20_000
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
_EXPECTED = {
    "NAME": "a name",
    "STRING": "a text in quotes",
    "NUMBER": "a number",
    "LPAR": "(",
    "RPAR": ")",
    "LSQB": "[",
    "RSQB": "]",
    "COMMA": "a comma",
    "EQUAL": "=",
    "_END": "the end of the statement",
}


@dataclass(frozen=True, slots=True)
class Place:
    line: int
    column: int

    def error(self, message: str) -> InputError:
        return InputError(f"`program`: line {self.line}, column {self.column}: {message} Nothing was written.")


@dataclass(frozen=True, slots=True)
class Name:
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Call:
    place: Place
    verb: str
    arguments: list[tuple[Name | None, "Value"]]


Value = Call | Name | str | float | list["Value"]


def parse(program: str) -> list[tuple[str | None, Call]]:
    """Return each statement's name, if it has one, and its call. Raise InputError, with the place, for a fault."""
    import lark  # Only a program needs it.

    text = "\n".join(pattern(r"\r\n?|\n").split(program.removeprefix("\ufeff")))
    parser: Any = _parser().parse_interactive(text)
    place, depth, calls = Place(1, 1), 0, 0
    try:
        for count, token in enumerate(_parser().lex(text)):
            place = _place(token)
            depth += (token.type in ("LPAR", "LSQB")) - (token.type in ("RPAR", "RSQB"))
            calls += token.type == "LPAR"
            if depth > MAX_NESTING:
                raise place.error(f"calls and lists may be nested {MAX_NESTING} deep.")
            if calls > MAX_CALLS or count > _MOST_TOKENS:
                raise place.error(f"a program may make {MAX_CALLS} calls, in {_MOST_TOKENS} tokens. Split it.")
            if not (depth and token == "\n"):  # Inside brackets, a line may break anywhere.
                parser.feed_token(token)
            place = Place(token.end_line or place.line, token.end_column or place.column)
        tree = parser.feed_eof()
    except lark.UnexpectedCharacters as error:
        is_quote = error.char in "\"'“"
        what = "this text is not closed on its line." if is_quote else "this character cannot stand outside quotes."
        raise Place(error.line, error.column).error(what) from None
    except lark.UnexpectedToken:
        expected = " or ".join(text for name, text in _EXPECTED.items() if name in parser.accepts())
        raise place.error(f"expected {expected}.") from None
    statements: list[Any] = tree.children
    return [(name and str(name), _call(call)) for name, call in (each.children for each in statements)]


def _call(tree: Any) -> Call:
    verb, *arguments = tree.children
    pairs = (each.children for each in arguments)
    return Call(_place(verb), str(verb), [(key and Name(_place(key), str(key)), _value(each)) for key, each in pairs])


def _value(node: Any) -> Value:
    if not isinstance(node, str):
        return _call(node) if node.data == "call" else [_value(each) for each in node.children]
    match getattr(node, "type", None):
        case "NUMBER":
            return float(node)
        case "NAME":
            return Name(_place(node), str(node))
    # Any other backslash stays, as in a path.
    return pattern(r"\\(.)").sub(lambda escape: _ESCAPES.get(escape[1], escape[0]), node[1:-1])


def _place(token: Any) -> Place:
    return Place(token.line, token.column)


@cache
def _parser() -> "lark.Lark":
    import lark

    return lark.Lark(GRAMMAR, parser="lalr", lexer="basic", maybe_placeholders=True)
