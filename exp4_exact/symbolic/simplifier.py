"""From formulas as they were written to their normal forms."""

from collections.abc import Sequence

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, all_substituted, variable
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.arithmetic.operations import OPERATIONS
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.symbolic.normal_form import NormalForm
from exp4_exact.symbolic.polynomials import TooLarge
from exp4_exact.symbolic.rational_functions import RationalFunctions, is_atom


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
            self._formulas.update(zip(new, map(self._as_identity_where_defined, formulas), strict=True))
        return [self._formulas[node] for node in nodes]

    def sign(self, node: Node, wanted: Sign) -> Sign:
        """Its signs at every history. It is simplified only if those that it has by construction are not `wanted`."""
        return node.sign if signs.implies(node.sign, wanted) else self([node])[0].sign(wanted)

    def _with_domains_proved(self, root: Node) -> Node:
        """The same formula, marked as defined if each divisor, logarithm and root is provably safe."""
        known = self._guarded
        for node in ordered([root], lambda node: node.is_defined or node in known):
            if node.is_defined or not node.args or node in known:
                continue
            args = [known.get(arg, arg) for arg in node.args]
            if (domain := OPERATIONS[node.op].domain) and args[0].is_defined:
                args = [GRAPH.narrow(args[0], self.sign(args[0], domain))]
            elif node.op == "where":
                args[1:] = _safe_unless_taken(args[1], args[0], True), _safe_unless_taken(args[2], args[0], False)
            known[node] = GRAPH.operation(node)(*args)
        return known.get(root, root)

    def _tidy(self, atoms: list[Node]) -> dict[Node, Node]:
        """The atoms that change when their arguments are put in normal form."""
        known = self._tidied
        for node in ordered(atoms, lambda node: node.is_constant or node in known):
            if is_atom(node) and node.args and not node.is_constant and node not in known:
                first = signs.POSITIVE if node.op == "where" else OPERATIONS[node.op].domain or signs.ANYTHING
                forms = zip(self(node.args), [first, signs.ANYTHING, signs.ANYTHING], strict=False)
                known[node] = GRAPH.operation(node)(*[GRAPH.narrow(f.node, f.sign(wanted)) for f, wanted in forms])
        return {atom: known[atom] for atom in atoms if known.get(atom, atom) is not atom}

    def _as_identity_where_defined(self, formula: NormalForm) -> NormalForm:
        """Σ_i w_i / Σ w is 1 wherever Σ w ≠ 0. Intervals can show that condition, and never the identity itself."""
        root = formula.written
        if root.is_defined or root.is_constant or is_atom(root):
            return formula
        assumed: dict[Node, Node] = {}
        all_defined = ONE
        for node in ordered([root], lambda node: node.is_defined or is_atom(node)):
            if node.is_defined:
                continue
            args = [assumed.get(arg, arg) for arg in node.args]
            if is_atom(node) or node.op == "reciprocal":
                all_defined = GRAPH.where(GRAPH.defined(node), all_defined, ZERO)
            if all_defined is ZERO or (node.op == "reciprocal" and self.sign(args[0], signs.NONZERO) == signs.ZERO):
                return formula
            if is_atom(node):
                assumed[node] = variable(("if defined", node))
            elif node.op == "reciprocal":
                assumed[node] = GRAPH.reciprocal(GRAPH.narrow(args[0], signs.NONZERO))
            else:
                assumed[node] = args[0] if node.op == "narrow" else GRAPH.operation(node)(*args)
        (simplified,) = _normal_forms([assumed[root]])
        if simplified.terms or simplified.offset.rational is None:
            return formula
        return NormalForm(GRAPH.where(all_defined, simplified.offset, root))


def _safe_unless_taken(branch: Node, condition: Node, is_taken_if: bool) -> Node:
    """A branch of `where` that divides by 1, say, at the histories that do not take it.

    A batch cannot tell which of its entries are undefined, so one such history would spoil all the others.
    """
    known: dict[Node, Node] = {}
    for node in ordered([branch], lambda node: node.is_defined):
        if node.args and not node.is_defined:
            args = [known.get(arg, arg) for arg in node.args]
            if OPERATIONS[node.op].domain:
                safe = GRAPH.where(condition, *((args[0], ONE) if is_taken_if else (ONE, args[0])))
                is_positive = is_taken_if and args[0] is condition
                args = [GRAPH.narrow(safe, signs.POSITIVE | signs.UNDEFINED) if is_positive else safe]
            known[node] = args[0] if node.op == "narrow" else GRAPH.operation(node)(*args)
    return known.get(branch, branch)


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
