"""Edits of the C++ that CXXRTL writes. With ``operators.h``, they are all that relies on CXXRTL's internals.

``python -m benchmarks.cosim`` measures what they buy, and docs/simulation.md has the figures. The
simulator ``cxxrtl-stock`` does without them.
"""

import re

_REGISTER = r"p_core_2e_\w+"
"""CXXRTL's spelling of a name under ``core.``."""

_LONG_FUNCTION = 2000
_PIECE = 100
"""Both count statements."""


def split_long_functions(source: str) -> str:
    """Cut a wide core's ``eval`` and ``reset`` into pieces that the compiler takes one at a time.

    Its time grows with the square of a function's length, and in a very long one it gives up inlining.
    """

    def in_pieces(function: re.Match[str]) -> str:
        start = r"\t// (?:cell|connection|memory)" if function["name"] == "eval" else r"\t(?:now\.|p_)"
        declarations, *statements = re.split(rf"(?m)^(?={start})", function["body"])
        if len(statements) < _LONG_FUNCTION:
            return function[0]
        pieces = ("".join(statements[first : first + _PIECE]) for first in range(0, len(statements), _PIECE))
        calls = "".join(f"[&]() __attribute__((noinline)) {{\n{piece}}}();\n" for piece in pieces)
        return function["head"] + declarations + calls

    head = r"(?P<head>^\w+ p_top::(?P<name>eval|reset)\([^\n]*\n)"
    return re.sub(rf"(?ms){head}(?P<body>.*?)(?=^\treturn converged;|^\}})", in_pieces, source)


def commit_at_once(source: str) -> str:
    """Clock the core's registers with one copy of a struct, where CXXRTL compares and copies each in turn.

    That is right only if one evaluation settles the design. If so, ``clock.h`` gets SETTLES_AT_ONCE.
    """
    if "bool converged = true;" not in source:
        return source
    declaration = rf"\twire(<\d+> {_REGISTER};\n)"
    fields = "".join(f"value{field}" for field in re.findall(declaration, source))
    edits = {
        declaration: "",
        r"struct p_\w+ : public module \{": rf"\g<0> struct {{ {fields} }} now, coming;",
        rf"({_REGISTER}) = wire<": r"now.\1 = coming.\1 = value<",
        rf"\b({_REGISTER})\.curr\b": r"now.\1",
        rf"\b({_REGISTER})\.next\b": r"coming.\1",
        rf"if \({_REGISTER}\.commit\(observer\)\) changed = true;": "",
        r"bool commit\(ObserverT &observer\) \{": r"\g<0> now = coming;",
    }
    for pattern, replacement in edits.items():
        source = re.sub(pattern, replacement, source)
    return "#define SETTLES_AT_ONCE\n" + source
