"""Finding and calling the C++ compiler, also as Windows needs it."""

import pytest

from synth.cosim.compiler import compiler_flags, find_compiler, split_command
from synth.errors import CheckError


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\msys64\ucrt64\bin\g++.exe", [r"C:\msys64\ucrt64\bin\g++.exe"]),
        (r'"C:\Program Files\mingw\g++.exe" -m64', [r"C:\Program Files\mingw\g++.exe", "-m64"]),
        ("ccache /opt/c#/g++", ["ccache", "/opt/c#/g++"]),
    ],
)
def test_cxx_keeps_its_backslashes(command, words):
    assert split_command(command) == words


def test_cxx_may_be_a_path_with_spaces_and_no_quotes(tmp_path, monkeypatch):
    program = tmp_path / "my compiler.exe"
    program.touch(mode=0o755)
    monkeypatch.setenv("CXX", str(program))
    assert find_compiler() == [str(program)]


def test_an_open_quote_in_cxx_is_named():
    with pytest.raises(CheckError, match="CXX has a quote"):
        split_command('"g++')


def test_on_windows_the_library_needs_no_dll_of_mingw():
    assert "-static" in compiler_flags("Windows")
    assert "-static" not in compiler_flags("Linux")
