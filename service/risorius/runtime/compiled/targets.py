"""The instruction sets that we compile for.

Code is made for a family of processors, not for one model, so that an image built on one machine
starts warm on another.
"""

import platform
from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm


@dataclass(frozen=True)
class Target:
    cpu: str  # LLVM's name.
    lanes: int  # Floats in a vector.
    registers: int
    integers: bool = False  # Large convolutions are made in 16-bit integers, by x86 instructions.
    extensions: str = ""  # Beyond those of `cpu`.

    def machine(self) -> Any:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        return target.create_target_machine(cpu=self.cpu, features=self.extensions, opt=2, jit=True)


AVX2 = Target("x86-64-v3", lanes=8, registers=16, integers=True)
# VNNI multiplies and adds integers in one step. The few processors without it get AVX2's code.
AVX512 = Target("x86-64-v4", lanes=16, registers=32, integers=True, extensions="+avx512vnni")
NEON = Target("generic", lanes=4, registers=32)
X86_TARGETS = (AVX2, AVX512)

_AVX2_FEATURES = {"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_AVX512_FEATURES = {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vnni"}


@cache
def host_target() -> Target | None:
    if platform.machine().lower() in ("aarch64", "arm64"):
        return NEON
    try:
        features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    except RuntimeError:  # LLVM cannot tell on this platform.
        return None
    if not features >= _AVX2_FEATURES:
        return None
    return AVX512 if features >= _AVX512_FEATURES else AVX2
