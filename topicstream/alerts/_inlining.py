"""Helpers that take the scan's whole memory must be inlined, or each call would copy a hundred arguments."""

from typing import cast

from numba.extending import register_jitable

from topicstream.kernels import Function


def inlined(function: Function) -> Function:
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function))
