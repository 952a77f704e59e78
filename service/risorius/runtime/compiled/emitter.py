"""A thin notation over llvmlite's IR builder, so that a kernel reads like the loops it emits.

Python loops in a kernel are unrolled; `Emitter.loop` and `Emitter.fold` are loops at run time.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from llvmlite import ir

from risorius.runtime.compiled.targets import Target

FLOAT = ir.FloatType()
HALF = ir.HalfType()
BYTE = ir.IntType(8)
INT16 = ir.IntType(16)
INT32 = ir.IntType(32)
INDEX = ir.IntType(64)
POINTER = ir.PointerType()

# x86's instructions for 16-bit integers, by the floats in a vector.
_MULTIPLY_PAIRS = {8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}
_PACK = {8: "llvm.x86.avx2.packssdw", 16: "llvm.x86.avx512.packssdw.512"}

# A kernel takes its place in the table of operands, and the network's input. It returns the place
# after its last operand.
KERNEL_TYPE = ir.FunctionType(POINTER, [POINTER, POINTER])


class Kernel(Protocol):
    """A frozen dataclass of shapes. Equal kernels are compiled once."""

    def emit(self, e: "Emitter") -> None: ...


@dataclass(frozen=True)
class Value:
    """An index, a float or a vector of floats. Python numbers mix with it."""

    builder: Any
    raw: Any

    def _lift(self, other: "Value | float") -> Any:
        return other.raw if isinstance(other, Value) else _constant(self.raw.type, other)

    def _apply(self, integer: str, real: str, other: "Value | float") -> "Value":
        operation = getattr(self.builder, integer if self.raw.type == INDEX else real)
        return Value(self.builder, operation(self.raw, self._lift(other)))

    def __add__(self, other: "Value | float") -> "Value":
        return self._apply("add", "fadd", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._apply("sub", "fsub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._apply("mul", "fmul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._apply("sdiv", "fdiv", other)

    def choose(
        self, relation: str, other: "Value | float", then: "Value", otherwise: "Value | float"
    ) -> "Value":
        """`then if self <relation> other else otherwise`. No relation holds for NaN."""
        compare = self.builder.icmp_signed if self.raw.type == INDEX else self.builder.fcmp_ordered
        holds = compare(relation, self.raw, self._lift(other))
        return Value(self.builder, self.builder.select(holds, then.raw, then._lift(otherwise)))

    def at_least(self, other: "Value | float") -> "Value":
        return self.choose(">", other, self, other)

    def at_most(self, other: "Value | float") -> "Value":
        return self.choose("<", other, self, other)

    def to_index(self) -> "Value":
        return Value(self.builder, self.builder.fptosi(self.raw, INDEX))

    def to_float(self) -> "Value":
        kind = self.raw.type
        floats = ir.VectorType(FLOAT, kind.count) if isinstance(kind, ir.VectorType) else FLOAT
        return Value(self.builder, self.builder.sitofp(self.raw, floats))


@dataclass(frozen=True)
class Pointer:
    """An array in memory. Offsets count elements."""

    e: "Emitter"
    raw: Any
    element: Any = FLOAT

    @property
    def per_lane(self) -> int:
        """16-bit integers go into vectors in pairs."""
        return 2 if self.element == INT16 else 1

    def __add__(self, offset: Value | int) -> "Pointer":
        index = offset.raw if isinstance(offset, Value) else INDEX(offset)
        moved = self.e.builder.gep(self.raw, [index], inbounds=True, source_etype=self.element)
        return Pointer(self.e, moved, self.element)

    def __getitem__(self, offset: Value | int) -> Value:
        loaded = self.e.builder.load((self + offset).raw, typ=self.element)
        if self.element == INT32:
            loaded = self.e.builder.sext(loaded, INDEX)
        return Value(self.e.builder, loaded)

    def __setitem__(self, offset: Value | int, value: Value) -> None:
        """Store a float, or a whole vector."""
        self.e.builder.store(value.raw, (self + offset).raw, align=4)

    def repeated(self, offset: Value | int) -> Value:
        """One lane's worth, in every lane."""
        kind, align = (INT32, 2) if self.per_lane == 2 else (self.element, 4)
        loaded = self.e.builder.load((self + offset).raw, typ=kind, align=align)
        return self.e.broadcast(Value(self.e.builder, loaded))

    def vector(self, offset: Value | int) -> Value:
        stored = ir.VectorType(INT32 if self.per_lane == 2 else self.element, self.e.lanes)
        loaded = self.e.builder.load((self + offset).raw, typ=stored, align=1)
        if self.element == HALF:
            loaded = self.e.builder.fpext(loaded, self.e.vector_type)
        elif self.element == BYTE:
            loaded = self.e.builder.uitofp(loaded, self.e.vector_type)
        return Value(self.e.builder, loaded)


class Emitter:
    """Writes the body of one kernel."""

    def __init__(self, function: Any, target: Target) -> None:
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.lanes = target.lanes
        self.vector_type = ir.VectorType(FLOAT, target.lanes)
        self.image = Pointer(self, function.args[1], BYTE)
        self._table = Pointer(self, function.args[0], POINTER)
        self._operands = 0

    def operand(self, element: Any = FLOAT) -> Pointer:
        """The next operand. The first is where the result goes."""
        self._operands += 1
        return Pointer(self, self._table[self._operands - 1].raw, element)

    def finish(self) -> None:
        self.builder.ret((self._table + self._operands).raw)

    @contextmanager
    def loop(self, start: int, stop: int, step: int = 1) -> Iterator[Value]:
        """`for index in range(start, stop, step)`, which must not be empty."""
        before, body = self.builder.block, self.builder.append_basic_block()
        self.builder.branch(body)
        self.builder.position_at_end(body)
        index = Value(self.builder, self.builder.phi(INDEX))
        yield index
        following = (index + step).raw
        index.raw.add_incoming(INDEX(start), before)
        index.raw.add_incoming(following, self.builder.block)
        after = self.builder.append_basic_block()
        self.builder.cbranch(self.builder.icmp_signed("<", following, INDEX(stop)), body, after)
        self.builder.position_at_end(after)

    def fold(
        self,
        indices: range,
        values: Sequence[Value],
        update: Callable[[Value, list[Value]], list[Value]],
    ) -> list[Value]:
        """`for index in indices: values = update(index, values)`, with the values in registers."""
        before = self.builder.block
        with self.loop(indices.start, indices.stop, indices.step) as index:
            carried = [Value(self.builder, self.builder.phi(value.raw.type)) for value in values]
            updated = update(index, carried)
            for phi, first, later in zip(carried, values, updated, strict=True):
                phi.raw.add_incoming(first.raw, before)
                phi.raw.add_incoming(later.raw, self.builder.block)
        return updated

    def broadcast(self, scalar: Value) -> Value:
        empty = ir.Constant(ir.VectorType(scalar.raw.type, self.lanes), ir.Undefined)
        first = self.builder.insert_element(empty, scalar.raw, INT32(0))
        zeros = ir.Constant(ir.VectorType(INT32, self.lanes), None)
        return Value(self.builder, self.builder.shuffle_vector(first, empty, zeros))

    def multiply_add(self, a: Value, b: Value, c: Value) -> Value:
        """a b + c. If they are integers, each lane of `a` and `b` holds two, and both are added."""
        if c.raw.type == self.vector_type:
            return self._call(f"llvm.fmuladd.v{self.lanes}f32", a, b, c)
        halves = ir.VectorType(INT16, 2 * self.lanes)
        a, b = (Value(self.builder, self.builder.bitcast(x.raw, halves)) for x in (a, b))
        products = self._call(_MULTIPLY_PAIRS[self.lanes], a, b, kind=c.raw.type)
        return Value(self.builder, self.builder.add(c.raw, products.raw))

    def narrow(self, first: Value, second: Value) -> Value:
        """Two vectors of floats, rounded, as one of 16-bit integers."""
        wide, halves = ir.VectorType(INT32, self.lanes), ir.VectorType(INT16, 2 * self.lanes)
        rounding = f"llvm.lrint.v{self.lanes}i32.v{self.lanes}f32"
        rounded = (self._call(rounding, x, kind=wide) for x in (first, second))
        packed = self._call(_PACK[self.lanes], *rounded, kind=halves)  # Four of each in turn.
        return self._shuffle(packed, sorted(range(2 * self.lanes), key=lambda i: i // 4 % 2))

    def total(self, vector: Value) -> Value:
        while (count := vector.raw.type.count) > 1:
            low, high = range(count // 2), range(count // 2, count)
            vector = self._shuffle(vector, low) + self._shuffle(vector, high)
        return Value(self.builder, self.builder.extract_element(vector.raw, INT32(0)))

    def number(self, number: float) -> Value:
        return Value(self.builder, FLOAT(number))

    def zeros(self, *, integers: bool = False) -> Value:
        kind = ir.VectorType(INT32 if integers else FLOAT, self.lanes)
        return Value(self.builder, ir.Constant(kind, None))

    def sqrt(self, scalar: Value) -> Value:
        return self._call("llvm.sqrt.f32", scalar)

    def part(self, relation: str, vector: Value) -> Value:
        """The lanes that are ">" or "<" zero, and zero in the others.

        Floats have the sign of their bits read as integers, and integer comparisons do not
        compete with multiplications for execution units.
        """
        integers = ir.VectorType(INT32, self.lanes)
        bits, zero = self.builder.bitcast(vector.raw, integers), ir.Constant(integers, None)
        kept = self.builder.select(self.builder.icmp_signed(relation, bits, zero), bits, zero)
        return Value(self.builder, self.builder.bitcast(kept, self.vector_type))

    def _shuffle(self, vector: Value, lanes: Sequence[int]) -> Value:
        chosen = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
        return Value(self.builder, self.builder.shuffle_vector(vector.raw, vector.raw, chosen))

    def _call(self, name: str, *arguments: Value, kind: Any = None) -> Value:
        """An intrinsic, whose result is of its arguments' type unless `kind` is given."""
        module, kinds = self.builder.module, [argument.raw.type for argument in arguments]
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(kinds[0] if kind is None else kind, kinds), name)
        raw = self.builder.call(module.globals[name], [argument.raw for argument in arguments])
        return Value(self.builder, raw)


def _constant(kind: Any, number: float) -> Any:
    if isinstance(kind, ir.VectorType):
        return ir.Constant(kind, [float(number)] * kind.count)
    return kind(number if kind == INDEX else float(number))
