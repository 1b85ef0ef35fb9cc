"""Intake stops before a disk is full, which leaves room to archive what was accepted, and to erase."""

import shutil
from pathlib import Path

from topicstream.errors import LogFullError

RESERVE_BYTES = 256 * 2**20  # or a tenth of a small disk


def require_room(folder: Path) -> None:
    total, _, free = shutil.disk_usage(folder)
    if free < min(RESERVE_BYTES, total // 10):
        raise LogFullError(f"The disk of {folder} is full, with {free >> 20} MB left. Intake resumes once it has room.")
