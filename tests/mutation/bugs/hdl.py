from tests.mutation import Bug


def hdl(file, keyword):
    return f"tests/synth/{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("a RAM block has no output register", "rtl/cells/ram.py",
        '"REGMODE_B": "OUTREG"', '"REGMODE_B": "NOREG"', hdl("flow/test_ram", "pin_for_pin")),
    Bug("a RAM block's address is one pin too high", "rtl/cells/ram.py",
        "width.bit_length() - 1", "width.bit_length()", hdl("flow/test_ram", "pin_for_pin")),
    Bug("RAM blocks side by side overlap", "synth/hdl/primitives.py",
        "padded_write_data[{width} * block", "padded_write_data[block", hdl("flow/test_ram", "platform")),
    Bug("an embedded RAM promises the old word", "rtl/cells/ram.py",
        ', attrs={"no_rw_check": 1}', "", hdl("flow/test_mapping", "datasheet and icebreaker")),
    Bug("the RAM's clock limit is left out", "synth/flow/block_timing.py",
        "2 * 2.359", "2.359", hdl("flow/test_timing", "its_own_limit")),
    Bug("inner units can clash with a core", "synth/hdl/names.py",
        'f"{core}_{_PRIVATE}_{unit}"', 'f"{core}_{unit}"', hdl("hdl/test_other_projects", "extends")),
    Bug("Vivado takes reset for active low", "synth/hdl/buses.py",
        "ACTIVE_HIGH", "ACTIVE_LOW", hdl("hdl/test_other_projects", "vivado")),
    Bug("the portable macro does nothing", "synth/hdl/verilog.py",
        'f"`ifndef {PORTABLE_MACRO}"', '"`ifndef NEVER"', hdl("hdl/test_other_projects", "macro")),
]
