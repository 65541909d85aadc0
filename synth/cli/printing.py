"""A filter's options as the user would type them."""

import math

from golden.spec import Spec, flag
from synth.request.options import AUTO, Options
from synth.request.tuning import chosen_names


def describe_filter(options: Options, spec: Spec) -> str:
    """Return the options that the user set on one line, and on another those that were chosen."""
    asked = options.filter.given()
    shown_at_zero = {*options.typed, *spec.kind.tuning, "initial_tap"}
    values = {name: value for name, value in spec.options().items() if value or name in shown_at_zero}
    chosen = [name for name in chosen_names(options, spec) if asked.get(name, AUTO) == AUTO]

    def words(names: list[str]) -> str:
        return " ".join(_as_typed(name, values.get(name, 0), asked.get(name)) for name in names)

    own = f"Filter: {words([name for name in values if name not in chosen])}"
    return f"{own}\nChosen: {words(chosen)}" if chosen else own


def _as_typed(name: str, value: object, asked: object) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if not isinstance(value, float):
        return f"{flag(name)} {value}"
    if isinstance(asked, float) and not math.isclose(asked, value, rel_tol=1e-9):
        return f"{flag(name)} {value:.8g} (as realised; {asked:.8g} was asked)"
    return f"{flag(name)} {value:.8g}"
