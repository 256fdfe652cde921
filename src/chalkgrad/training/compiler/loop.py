"""The whole training loop, printed round one update: batches, shuffling, and many networks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from chalkgrad.randomness import Purpose, draw_below, stream_key
from chalkgrad.training.compiler.arrays import Update
from chalkgrad.training.compiler.graph import Graph
from chalkgrad.training.compiler.ir import DOUBLE, POINTER, WHOLE, Code, Type, Value, Variable
from chalkgrad.training.compiler.layout import Layout, Style
from chalkgrad.training.compiler.memory import Buffer, Memory, Places
from chalkgrad.training.compiler.team import Team

POINTERS = (
    "values",  # a block of matrices for each group of networks; updated in place
    "losses",  # for each network: the sum of its losses
    "seeds",  # for each group
    "x",
    "y",
    "order",  # the order of the rows, and after it the key of the stream that drew it
    "scratch",
    "moves",
    "settings",
    "first_values",  # those of thread 0, which hold what the threads share
    "first_scratch",
    "arrivals",  # at the threads' barriers
)
NUMBERS = (
    "groups",
    "done",  # updates before the first of this call
    "steps",
    "count",  # rows
    "per_epoch",
    "shuffle",
    "thread",
    "threads",
)
"""With `POINTERS`, the arguments of a kernel."""
ENTRY_POINT = "train"
FLUSH_TO_ZERO = 0x8040


@dataclass(frozen=True)
class Source:
    """A kernel's text, and what its caller must provide."""

    text: str
    style: Style
    slots: Mapping[str, tuple[int, Layout]]
    """Where each matrix starts in a block of `values`."""
    block: int
    scratch: int
    moves: Places
    settings: Mapping[str, float]
    shared_work: bool
    """Whether a second thread would have anything to do."""


def source(
    batches: Mapping[int, Graph], tables: Sequence[str], style: Style, *, whole: bool, x86: bool
) -> Source:
    """`batches` has the graph for a full batch, and then that for a short last one, by their rows.

    `tables` name `x` and `y` in the graphs. With `whole`, a batch is all the rows.
    """
    printer = _Printer(batches, tables, style, whole)
    with printer.without_subnormals(x86):
        printer.groups()
    text = printer.code.module(ENTRY_POINT, list(printer.arguments.values()))
    memory = printer.memory
    return Source(
        text,
        style,
        printer.slots,
        printer.block,
        memory.size,
        memory.moves,
        printer.settings,
        printer.team.has_work,
    )


class _Printer:
    def __init__(
        self, batches: Mapping[int, Graph], tables: Sequence[str], style: Style, whole: bool
    ) -> None:
        self.batches, self.style, self.whole = batches, style, whole
        self.tables = dict(zip(tables, "xy", strict=False))
        code = self.code = Code()
        self.arguments = {name: code.named(POINTER, name) for name in POINTERS}
        self.arguments |= {name: code.named(WHOLE, name) for name in NUMBERS}
        self.memory = Memory(code, style, self.arguments["scratch"], self.arguments["moves"])

        full = next(iter(batches.values()))
        self.written = {name: node.shape for group in full.groups for name, node in group.items()}
        shapes = {str(node.detail): node.shape for node in full.nodes if node.op == "given"}
        self.slots: dict[str, tuple[int, Layout]] = {}
        self.block = 0
        for name, shape in (shapes | self.written).items():
            if name not in self.tables:
                self.slots[name] = self.block, (layout := Layout.of(shape, style.lanes))
                self.block += layout.size
        self.settings = full.settings
        self.team = Team(code, self.arguments, enabled=style.copies == 1)
        rows = next(iter(batches))
        large = {n for n, (i, j) in self.written.items() if self.team.shares(i * j * rows)}
        self.team.matrices = frozenset(large)

    @contextmanager
    def without_subnormals(self, x86: bool) -> Iterator[None]:
        """An optimiser's moments decay into subnormal numbers, on which x86 can be 100× slower."""
        if not x86:
            yield
            return
        code, word = self.code, Type("i32")
        before, during = code.reserve(word), code.reserve(word)
        for name in ("stmxcsr", "ldmxcsr"):
            code.declare(f"void @llvm.x86.sse.{name}(ptr)")
        code.say(f"call void @llvm.x86.sse.stmxcsr({before})")
        during.store(before.load(word) | FLUSH_TO_ZERO)
        code.say(f"call void @llvm.x86.sse.ldmxcsr({during})")
        yield
        code.say(f"call void @llvm.x86.sse.ldmxcsr({before})")

    def groups(self) -> None:
        entry, memory, arguments = self.style.entry, self.memory, self.arguments
        with self.code.loop(arguments["groups"]) as group:
            own, first = (
                arguments[a].at(entry, group * self.block) for a in ("values", "first_values")
            )
            kept = {
                name: Buffer(
                    (first if name in self.team.matrices else own).at(entry, start), layout
                )
                for name, (start, layout) in self.slots.items()
            }
            working = dict(kept)
            for name, buffer in kept.items() if self.style.unrolled else ():
                working[name] = memory.allocate(buffer.layout.shape)
                memory.copy(buffer, working[name])
            total = self._steps(group, working)
            arguments["losses"].at(total.type, group).store(total)
            for name in self.written if self.style.unrolled else ():
                memory.copy(working[name], kept[name])

    def _steps(self, group: Value, matrices: Mapping[str, Buffer]) -> Value:
        """Returns the sum of the losses."""
        code, arguments = self.code, self.arguments
        numbers: dict[str | None, Value] = {
            name: arguments["settings"].at(DOUBLE, k).load(DOUBLE)
            for k, name in enumerate(self.settings)
        }
        total = Variable(code.constant(self.style.entry.of("double"), 0))
        (size, full), *short = self.batches.items()

        def update(graph: Graph, rows: Mapping[str, Buffer]) -> None:
            if loss := Update(graph, self.memory, self.team, {**matrices, **rows}, numbers).emit():
                total.set(total.get() + loss.rounded_to("double"))

        if self.whole:
            rows = self._rows(full, arguments["order"])
            with code.loop(arguments["steps"]) as k:
                numbers[None] = (arguments["done"] + k + 1).cast("sitofp", "double")
                update(full, rows)
            return total.get()

        epoch = Variable(arguments["done"] / arguments["per_epoch"])
        first = Variable((arguments["done"] - epoch.get() * arguments["per_epoch"]) * size)
        with code.loop(arguments["steps"]) as k:
            numbers[None] = (arguments["done"] + k + 1).cast("sitofp", "double")
            start = first.get()
            with code.when(arguments["shuffle"] > 0), code.when((start < 1) | (k < 1)):
                self._shuffle(arguments["seeds"].at(WHOLE, group).load(WHOLE), epoch.get())
            order, left = arguments["order"].at(WHOLE, start), arguments["count"] - start
            for _, graph in short:
                with code.when(left < size):
                    update(graph, self._rows(graph, order))
            with code.when(left > size - 1) if short else nullcontext():
                update(full, self._rows(full, order))
            first.set((left > size).choose(start + size, 0))
            epoch.set((left > size).choose(epoch.get(), epoch.get() + 1))
        return total.get()

    def _rows(self, graph: Graph, order: Value) -> dict[str, Buffer]:
        rows = {}
        for node in graph.nodes:
            if node.op == "given" and (name := str(node.detail)) in self.tables:
                table = self.arguments[self.tables[name]]
                rows[name] = self.memory.rows_of(table, order, node.shape)
        return rows

    def _shuffle(self, seed: Any, epoch: Any) -> None:
        """`Stream.permutation`. The generator's own formulas print the instructions."""
        code, order = self.code, self.arguments["order"]
        count: Any = self.arguments["count"]
        key: Any = stream_key(seed, Purpose.SHUFFLE, epoch)
        last_key = order.at(WHOLE, count)
        with code.when(last_key.load(WHOLE).compare("ne", key)):
            last_key.store(key)
            with code.loop(count) as k:
                order.at(WHOLE, k).store(k)
            with code.loop(count - 1) as k:
                draw: Any = k + 1
                a = order.at(WHOLE, count - draw)
                b = order.at(WHOLE, draw_below(key, draw, count - k))
                at_a, at_b = a.load(WHOLE), b.load(WHOLE)
                a.store(at_b)
                b.store(at_a)
