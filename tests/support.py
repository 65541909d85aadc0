"""Helpers that every test folder shares."""

import os
import shutil

import pytest


def require(program):
    """Return the program's path. Without it a user's run skips, and CI fails."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path
