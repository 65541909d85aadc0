"""The register map: the one description behind the hardware, the C header and the datasheet's table."""

from dataclasses import dataclass, field
from typing import Literal

from golden.families.rls.formats import RlsFormats
from golden.families.rls.options import RlsOptions
from golden.families.variable_step.formats import VariableStepFormats
from golden.formats import Format, Formats
from golden.spec import Spec


@dataclass(frozen=True)
class Field:
    name: str
    bit: int
    width: int
    description: str


@dataclass(frozen=True)
class Register:
    """``count`` 32-bit words from ``offset``. A number is its code times ``2**-fraction``."""

    name: str
    offset: int
    access: Literal["r", "rw"]
    description: str
    reset: int = 0
    fields: list[Field] = field(default_factory=list)
    fraction: int | None = None
    count: int = 1


def weight_words(spec: Spec) -> int:
    """32-bit words a weight takes. It has one bit more than its format, for the clamp at its lower limit."""
    return 1 if spec.weight_width < 32 else 2


def address_width(spec: Spec) -> int:
    """The settings fill the lower half of the address space, and the weights start the upper half."""
    return max((4 * weight_words(spec) * spec.weight_count * spec.parts - 1).bit_length(), 6) + 1


def register_map(spec: Spec, channels: int = 1) -> list[Register]:
    formats = Formats(spec)
    control = [
        Field("FREEZE", 0, 1, "While 1, samples are filtered but do not change the weights."),
        Field("CLEAR", 1, 1, "Write 1 to forget every sample and weight and keep the settings. Reads 0."),
    ]
    status = [Field("SATURATED", 0, 1, "A value has clamped since reset or CLEAR.")]
    registers = [
        Register("CONTROL", 0x00, "rw", "Freeze and clear.", fields=control),
        Register("STATUS", 0x04, "r", "Status flags.", fields=status),
        Register("TAPS", 0x08, "r", "The number of weights.", reset=spec.weight_count),
        Register("SAMPLES", 0x0C, "r", "Samples accepted since reset or CLEAR, modulo 2^32."),
    ]

    def setting(name: str, offset: int, description: str, number: Format, code: int) -> None:
        value = Field("VALUE", 0, number.width - 1, "Unsigned. A write that does not fit is refused.")
        registers.append(Register(name, offset, "rw", description, code, [value], number.fraction))

    if spec.step or spec.gain:
        name, description = ("STEP", "The step.") if spec.step else ("GAIN", "The gain.")
        setting(name, 0x10, description, formats.factor, formats.factor.code(spec.factor))
    if spec.threshold is not None:
        setting(
            "THRESHOLD", 0x14, "The clipping level.", formats.sample, formats.threshold_code(spec.threshold)
        )
    if spec.forgetting:
        inflation = RlsFormats(spec).inflation
        code = inflation.code(RlsOptions.of(spec).inflation)
        setting("FORGETTING", 0x18, "1 / forgetting factor - 1.", inflation, code)
    if channels > 1:
        description = "The channel that STATUS, PRESENT_STEP and WEIGHTS show. Settings are for all channels."
        if not spec.variable_step:
            description = description.replace(", PRESENT_STEP", "")
        registers.append(Register("CHANNEL", 0x1C, "rw", description))
    if spec.variable_step:
        fraction = VariableStepFormats(spec).present_step.fraction
        description = "The step that the core chose for the last sample."
        registers.append(Register("PRESENT_STEP", 0x20, "r", description, fraction=fraction))
    words = weight_words(spec)
    count = words * spec.weight_count * spec.parts
    layout = (
        "One signed word each."
        if words == 1
        else "Two words each, low first; writing the high one stores both."
    )
    description = f"The weights, that of the newest sample first. {layout}"
    if spec.references > 1:
        description += f" Tap k of reference r is weight {spec.references} k + r."
    if spec.complex:
        description += " Each is given twice: its real part, then its imaginary part."
    base, fraction = 1 << address_width(spec) - 1, formats.weight.fraction
    return [
        *registers,
        Register("WEIGHTS", base, "rw", description, fraction=fraction, count=count),
    ]
