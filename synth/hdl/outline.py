"""What the designer said of each module, which Amaranth's netlist leaves out: its job and its ports."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field

from amaranth import Fragment
from amaranth.lib import wiring


@dataclass(frozen=True)
class Outline:
    """``component`` is None for a plain module, whose ports are just the signals that cross its boundary.

    ``children`` are in the order in which the designer added them.
    """

    note: str = ""
    component: wiring.Component | None = None
    children: Mapping[str, Outline] = field(default_factory=dict)
    port_notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def ports(self) -> list[str]:
        """The names of a component's ports, in the order of its signature."""
        if self.component is None:
            return []
        members = self.component.signature.flatten(self.component)
        return ["__".join(map(str, path)) for path, _, _ in members]


def outline_of(design: wiring.Component) -> Outline:
    """A component's job is its docstring's first paragraph. ``design.module_notes`` may give any module's."""
    return _outline(Fragment.get(design, None), None, getattr(design, "module_notes", {}))


def _outline(fragment: Fragment, name: str | None, notes: Mapping[str, str]) -> Outline:
    # Amaranth documents no way to walk a design, and these are the attributes that its back ends use.
    component = next((made for made in fragment.origins or () if isinstance(made, wiring.Component)), None)
    children = {child: _outline(part, child, notes) for part, child, _ in fragment.subfragments if child}
    docstring = type(component).__doc__ if component else None
    note = notes.get(name or "") or docstring or ""
    return Outline(_first_paragraph(note), component, children, getattr(component, "port_notes", {}))


def _first_paragraph(docstring: str) -> str:
    return " ".join(inspect.cleandoc(docstring).partition("\n\n")[0].replace("``", "").split())
