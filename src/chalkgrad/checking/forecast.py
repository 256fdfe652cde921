"""A quick guess at what an answer would be under a mistake, before spans are spent on it."""

from collections.abc import Sequence

from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.evaluate import value_of
from chalkgrad.calculus.numbers import FLOATS
from chalkgrad.checking.trace import Key, Made, Trace, centres


class Forecast:
    """It recomputes, in plain floats, only those of the `hidden` values that a mistake changes."""

    def __init__(self, trace: Trace, key: Key, hidden: Sequence[Key], unit: float) -> None:
        self.trace, self.course, self.key, self.unit = trace, trace.course, key, unit
        self.keys = [*sorted(hidden, key=self.course.position), key]
        self.sources = {k: trace.sources(k, even_if_written=True) for k in self.keys}
        self._unchanged: dict[Key, Array] = {}

    def under(self, made: Made) -> Array | None:
        """None if the mistake does not reach the answer."""
        changed: dict[Key, Array] = {}
        self.course.operations += len(self.keys)
        for key in self.keys:
            step = made.step(self.course, key)
            if step or any(source in changed for source in self.sources[key]):
                step = step or (self.course if key == self.key else self.trace).step(key)
                value = self._result(key, step, changed) if step else changed[self.sources[key][0]]
                changed[key] = value if key == self.key else self._with_written(key, value)
        return changed.get(self.key)

    def _result(self, key: Key, step: Step, changed: dict[Key, Array]) -> Array:
        keys = {q.name: self.course.operand(key, q) for q in step.reads}
        operands = {name: changed.get(k) or self._value(k) for name, k in keys.items()}
        self.course.operations += sum(len(x.entries) for x in operands.values()) // 4
        return value_of(step.expression, operands, FLOATS, stable=False)

    def _value(self, key: Key) -> Array:
        if key not in self._unchanged:
            self._unchanged[key] = centres(self.trace.value(key, self.unit))
        return self._unchanged[key]

    def _with_written(self, key: Key, value: Array) -> Array:
        entries = list(value.entries)
        for (i, j), span in self.trace.written.get(key, {}).items():
            entries[i * value.shape[1] + j] = span[0]
        return Array(value.shape, tuple(entries))
