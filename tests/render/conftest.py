import os
from pathlib import Path

import pytest


@pytest.fixture
def snapshot():
    """Compares text with tests/render/snapshots/NAME.txt. UPDATE_SNAPSHOTS=1 writes the file instead."""

    def compare(name, text):
        path = Path(__file__).parent / "snapshots" / f"{name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return compare
