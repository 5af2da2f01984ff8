"""From formulas as they were written to their normal forms."""

from collections.abc import Sequence

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, all_substituted
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.symbolic.normal_form import NormalForm
from exp4_exact.symbolic.polynomials import TooLarge
from exp4_exact.symbolic.rational_functions import RationalFunctions, is_atom

_DOMAINS = {"reciprocal": signs.NONZERO, "log": signs.POSITIVE, "sqrt": signs.NONNEGATIVE}


class Simplifier:
    """Remembers its results, so that rounds with the same rewards and advice are simplified once."""

    def __init__(self) -> None:
        self._formulas: dict[Node, NormalForm] = {}
        self._guarded: dict[Node, Node] = {}
        self._tidied: dict[Node, Node] = {}

    def __call__(self, nodes: Sequence[Node]) -> list[NormalForm]:
        """Formulas that have parts in common are best given together."""
        if new := [node for node in dict.fromkeys(nodes) if node not in self._formulas]:
            guarded = [self._with_domains_proved(node) for node in new]
            formulas = _normal_forms(guarded)
            if tidied := self._tidy([atom for formula in formulas for atom in formula.atoms]):
                formulas = _normal_forms(all_substituted(guarded, tidied))
            self._formulas.update(zip(new, formulas, strict=True))
        return [self._formulas[node] for node in nodes]

    def _with_domains_proved(self, root: Node) -> Node:
        """The same formula, marked as defined if each divisor, logarithm and root is provably safe."""
        known = self._guarded
        for node in ordered([root], lambda node: node.is_defined or node in known):
            if node.is_defined or not node.args or node in known:
                continue
            args = [known.get(arg, arg) for arg in node.args]
            if node.op in _DOMAINS and args[0].is_defined:
                args = [GRAPH.narrow(args[0], self(args)[0].sign(_DOMAINS[node.op]))]
            known[node] = GRAPH.operation(node)(*args)
        return known.get(root, root)

    def _tidy(self, atoms: list[Node]) -> dict[Node, Node]:
        """The atoms that change when their arguments are put in normal form."""
        known = self._tidied
        for node in ordered(atoms, lambda node: node.is_constant or node in known):
            if is_atom(node) and node.args and not node.is_constant and node not in known:
                wanted = _DOMAINS.get(node.op, signs.ANYTHING)
                known[node] = GRAPH.operation(node)(*[GRAPH.narrow(f.node, f.sign(wanted)) for f in self(node.args)])
        return {atom: known[atom] for atom in atoms if known.get(atom, atom) is not atom}


def _normal_forms(nodes: Sequence[Node]) -> list[NormalForm]:
    """Cancelling could hide a division by 0, so a formula that may be undefined stays as it is."""
    worthwhile = [node for node in nodes if node.is_defined and node.rational is None]
    try:
        ring = RationalFunctions(worthwhile)
        found = {node: NormalForm(node, ring, ring.reduced(ring.forms[node])) for node in worthwhile}
        ring.forms.clear()  # The formulas keep their ring, and a long instance has thousands.
    except TooLarge:
        found = {node: _normal_forms([node])[0] for node in worthwhile} if len(worthwhile) > 1 else {}
    return [found.get(node) or NormalForm(node) for node in nodes]
