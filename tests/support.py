"""Helpers that every test folder shares."""

import os
import shutil

import pytest


def skip_outside_ci(reason):
    """Skip in a user's run, and fail in CI, where nothing may go untested."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program):
    """Return the path of a program that the test cannot do without."""
    return shutil.which(program) or skip_outside_ci(f"{program} is not installed")
