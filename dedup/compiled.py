"""How kernels are compiled, and the machine operations that they share.

Kernels never allocate: callers pass the buffers in. That spares numba's reference counting, which
would otherwise cost more than a short text does, and halves the time to compile.
"""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, event, types
from numba.core.runtime import rtsys

from dedup.cache import module_folder

Array = np.ndarray[Any, Any]
u64 = np.uint64
# Untyped, because inside a kernel neither gives what its Python signature says.
i64: Any = np.int64
intrinsic: Any = numba.extending.intrinsic

_jit: Any = functools.partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, SciPy's linear algebra included. That takes
        # longer than the rest of a small run, and finished machine code needs only the runtime's symbols.
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, releasing the GIL, and keep the machine code on disk."""
    dispatcher = _jit(function)
    # numba notices edits to the kernel's own file only, so the folder's name covers its imports too.
    folder = module_folder(function.__module__)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher._cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
    return dispatcher


def _once(dispatcher: Any) -> Any:
    """Left alone, numba compiles a function afresh for each constant that it is called with."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: resolve(tuple(map(types.unliteral, given)), named)
    return dispatcher


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return _once(_jit(function, no_cpython_wrapper=True))


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A step that runs for each token or key, where a call would cost more than its work."""
    return _jit(function, no_cpython_wrapper=True, forceinline=True)


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("dedup."):
            self.said = True
            logging.getLogger("dedup").info("Compiling for this machine: each step once, about a minute in all.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _loader(bits: int) -> Any:
    @intrinsic
    def load(_: Any, address: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
            value = builder.load(pointer, align=1)
            return value if bits == 64 else builder.zext(value, ir.IntType(64))

        return (types.uint64 if bits == 64 else types.int64)(types.int64), build

    return load


# Raw addresses let one kernel call read any number of mapped files. Narrow loads widen to int64.
load8, load16, load32, load64 = map(_loader, (8, 16, 32, 64))


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Start to bring the line at an address into the cache. It never faults, whatever the address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, i32 = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer.type, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [pointer, i32(0), i32(3), i32(1)])  # to read, into every level, as data

    return types.void(types.int64), build


@intrinsic
def copy(_: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy bytes between two ranges that do not overlap."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (builder.inttoptr(at, ir.IntType(8).as_pointer()) for at in arguments[:2])
        cgutils.raw_memcpy(builder, target, source, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), build


@intrinsic(prefer_literal=True)
def bytes_between(_: Any, address: Any, low: Any, high: Any) -> Any:
    """A bit for each of the 64 bytes at an address, set if it is from `low` to `high`.

    LLVM turns the vector into whatever instructions the processor has.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        data = builder.load(builder.inttoptr(arguments[0], vector.as_pointer()), align=1)
        offsets = builder.sub(data, vector([low.literal_value] * 64))
        inside = builder.icmp_unsigned("<=", offsets, vector([high.literal_value - low.literal_value] * 64))
        return builder.bitcast(inside, ir.IntType(64))

    if isinstance(low, types.IntegerLiteral) and isinstance(high, types.IntegerLiteral):
        return types.uint64(types.int64, low, high), build
    return None


def build_fold(builder: Any, left: Any, right: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
    return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), ir.IntType(64))


@intrinsic
def fold(_: Any, left: Any, right: Any) -> Any:
    """Both halves of the 128-bit product, XORed: the most mixing that one multiplication gives."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build_fold(builder, *arguments)

    return types.uint64(types.uint64, types.uint64), build


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), build


@inline
def rotate(word: u64, bits: int) -> u64:
    return (word << u64(bits)) | (word >> u64(64 - bits))


@inline
def mix(word: u64) -> u64:
    """MurmurHash3's finaliser: a bijection in which every bit affects every other."""
    word = (word ^ (word >> u64(33))) * u64(0xFF51AFD7ED558CCD)
    word = (word ^ (word >> u64(33))) * u64(0xC4CEB9FE1A85EC53)
    return word ^ (word >> u64(33))


def address(array: Array) -> int:
    return int(array.ctypes.data)
