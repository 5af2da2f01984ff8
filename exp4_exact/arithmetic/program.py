"""A graph laid out as straight-line code, for when it is evaluated many times."""

from collections.abc import Sequence
from typing import Generic

from exp4_exact.arithmetic.node import Arithmetic, Node, V, ordered


class Program(Generic[V]):
    """The function from the values of `inputs` to those of `outputs`, in one arithmetic.

    Constants are evaluated once. A value's register is reused after its last use, which keeps the
    arrays of a batch in the processor's cache.
    """

    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node], arithmetic: Arithmetic[V]):
        register = {node: index for index, node in enumerate(inputs)}
        reached = ordered(outputs, lambda node: node.is_constant or node in register)
        nodes = [node for node in reached if node not in register]
        if missing := [node for node in nodes if node.op == "variable"]:
            raise ValueError(f"the outputs depend on {missing}, which are not among the inputs")
        constants = [node for node in nodes if node.is_constant]
        operations = [node for node in nodes if not node.is_constant]
        register |= {node: index for index, node in enumerate(constants, len(inputs))}
        last_use = {arg: node for node in operations for arg in node.args}
        for output in outputs:
            last_use.pop(output, None)

        size = len(inputs) + len(constants)
        free: list[int] = []
        self._steps = []
        for node in operations:
            free += [register[arg] for arg in dict.fromkeys(node.args) if arg.args and last_use.get(arg) is node]
            register[node] = free.pop() if free else size
            size = max(size, register[node] + 1)
            self._steps.append((arithmetic.operation(node), register[node], [register[arg] for arg in node.args]))
        self._constants = [arithmetic.constant(node) for node in constants]
        self._spare = size - len(inputs) - len(constants)
        self._outputs = [register[node] for node in outputs]

    def __call__(self, inputs: Sequence[V]) -> list[V]:
        values = [*inputs, *self._constants]
        values += values[:1] * self._spare
        for operation, target, sources in self._steps:
            if len(sources) == 2:  # Nearly all are, and this call is the quicker.
                values[target] = operation(values[sources[0]], values[sources[1]])
            else:
                values[target] = operation(*map(values.__getitem__, sources))
        return [values[index] for index in self._outputs]
