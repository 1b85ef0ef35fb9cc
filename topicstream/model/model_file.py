"""A model's arrays as one file, which is NumPy's .npz without pickles."""

import os
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicstream.errors import FormatError, InputError

FORMAT = 1
FORMAT_NAME = "topicstream_model_format"

Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def restoring(arrays: Arrays) -> Iterator[None]:
    """Checks the format's version, and turns what goes wrong in reading the arrays into a FormatError."""
    if FORMAT_NAME not in arrays:
        raise FormatError("This is not a topicstream model: make one with `topicstream fit` or TopicModel.save.")
    try:
        if (version := int(arrays[FORMAT_NAME].item())) > FORMAT:
            raise FormatError(f"The model has format {version}, and this version reads {FORMAT}: upgrade topicstream.")
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise FormatError(f"The model is damaged ({error!r:.200}): restore it from a copy, or fit it again.") from error


def write_arrays(path: str | os.PathLike[str], arrays: Arrays) -> None:
    """Replaces the file all at once. The same arrays give the same bytes."""
    path = Path(path)
    temporary = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with temporary.open("wb") as file:
            try:
                with zipfile.ZipFile(file, "w") as archive:
                    for name, array in sorted(arrays.items()):
                        with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                            np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write the model to {path}: {error.strerror}. Choose another path.") from error


def read_arrays(path: str | os.PathLike[str]) -> Arrays:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from error
    try:
        with file, np.lib.npyio.NpzFile(file) as archive:
            return {name: np.asarray(archive[name]) for name in archive}
    except Exception as error:  # zipfile, its codecs and NumPy's header parser each raise their own
        raise FormatError(
            f"{path} is damaged or is not a topicstream model: make one with `topicstream fit` or TopicModel.save."
        ) from error
