"""What commit 8583b4c stored opens whole. That commit wrote the fixture, from generated videos."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import rows

FIXTURE = Path(__file__).parent / "fixtures/8583b4c"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())
PLUGIN = ("--plugin", "plugin.py")


@pytest.fixture(autouse=True)
def released():
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)


def compared(folder="runs"):
    return rows(*PLUGIN, "compare", "--runs", folder, "--metric", "f1", "--metric", "tau")


def assert_as_released(found, expected):
    assert len(found) == len(expected)
    for row, before in zip(found, expected, strict=True):
        for key, value in before.items():
            assert row[key] == (value if key == "jobs" else pytest.approx(value)), key


@pytest.mark.parametrize("folder", EXPECTED)
def test_the_same_jobs_give_the_same_numbers(folder):
    assert_as_released(compared(folder), EXPECTED[folder])
