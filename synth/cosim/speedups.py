"""An edit of the C++ that CXXRTL writes. With ``operators.h``, it is all that relies on CXXRTL's internals.

``python -m benchmarks.cosim`` measures what the two buy, and docs/simulation.md has the figures. The
simulator ``cxxrtl-stock`` does without both.
"""

import re

_REGISTER = r"p_core_2e_\w+"
"""CXXRTL's spelling of a name under ``core.``."""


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
