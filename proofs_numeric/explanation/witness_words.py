"""A witness in a sentence: where it is, and what the two sides are there."""

from proofs_numeric.checker.report import LONGEST_PATH_SHOWN, Result, Witness
from proofs_numeric.claims.claim import EXPERT_NAMES
from proofs_numeric.explanation.blocks import CrossLink, Prose, prose
from proofs_numeric.explanation.lemma_sides import relation_between
from proofs_numeric.explanation.numerals import SHORT, brief, decimal, is_pinned
from proofs_numeric.explanation.path_tree import is_in_tree, node_anchor
from proofs_numeric.notation.typeset import Typeset, joined, numeral, word

MOST_DIGITS_OF_A_SIDE = 10


def place_of(witness: Witness, scope: str) -> str:
    """Such as "in round 3, after actions 0, 1, for expert 0"."""
    before = witness.path[:-1] if scope == "step" else witness.path
    actions = ", ".join(map(str, before[:LONGEST_PATH_SHOWN])) + ", …" * (len(before) > LONGEST_PATH_SHOWN)
    parts = [f"in round {witness.round}"] if witness.round else []
    if before:
        parts.append(f"after action{'s' * (len(before) > 1)} {actions}" if witness.round else f"on the path {actions}")
    if scope == "step":
        parts.append(f"when action {witness.path[-1]} is drawn")
    parts += [
        f"for {'expert' if name in EXPERT_NAMES else 'action'} {index}" for name, index in witness.indices.items()
    ]
    return ", ".join([*(parts or ["on this instance"]), *([f"in the part “{witness.part}”"] if witness.part else [])])


def sides_of(witness: Witness, is_known_to_hold: bool = False) -> Typeset:
    """The two sides, with the sign that is true of them, and with enough digits to tell them apart."""
    if witness.relation == "finite":
        return word(brief(witness.lhs))
    sign, sides = (
        relation_between(witness.lhs, witness.relation, witness.rhs, is_known_to_hold),
        (witness.lhs, witness.rhs),
    )
    texts = list(map(brief, sides))
    if sign in "<>≠" and all(map(is_pinned, sides)):
        for digits in range(SHORT + 1, MOST_DIGITS_OF_A_SIDE + 1):
            if texts[0][: digits - 1] == texts[1][: digits - 1]:
                texts = [decimal(side, digits) for side in sides]
    return joined(list(map(numeral, texts)), " against " if sign == "?" else f" {sign} ")


def counterexample(result: Result, *, has_tree: bool = False) -> Prose:
    assert result.witness is not None
    found = prose(
        "It is false {}, where its two sides are {}.", place_of(result.witness, result.scope), sides_of(result.witness)
    )
    link = CrossLink("See it in the tree.", node_anchor(result.witness.path))
    return (*found, " ", link) if has_tree and is_in_tree(result) else found
