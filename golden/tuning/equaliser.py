"""The defaults that only an equaliser has."""

from typing import Any

from golden.spec import Spec
from golden.tuning.evidence import Evidence


def defaults(spec: Spec, evidence: Evidence, *, blind: bool) -> dict[str, Any]:
    return {}
