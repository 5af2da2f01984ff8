"""One path, round by round, with its numbers put into the algorithm's own formulas."""

from collections.abc import Iterator, Sequence

from exp4_exact import Enclosure, Vector
from exp4_exact.writing.decimals import is_tower
from exp4_exact.writing.sheet import AT_EACH_END, MOST_ROWS, shown_of
from proofs_numeric.explanation.blocks import Block, Card, CardDeck, Glossary, Paragraph
from proofs_numeric.explanation.numerals import MOST_ENTRIES, SHORT, TOWER_WORDS, brief, in_formula
from proofs_numeric.explanation.path_values import NOW, PathValues
from proofs_numeric.notation.plain_parser import parsed
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.traced_formulas import DRAWN, IN_A_ROUND, ROUND, Definition
from proofs_numeric.notation.typeset import Typeset, bracketed, joined, letter

WITH_SIGNS = TermWriter(has_numerals=True)


def worked_path(path: PathValues, definitions: Sequence[Definition]) -> Iterator[Block]:
    """All rounds of a short path; the first and last of a long one."""
    actions, rounds = path.actions, [index + 1 for index in shown_of(len(path.actions))]
    which = f"Action{'s' * (len(actions) > 1)} {', '.join(map(str, actions))}."
    if len(actions) > MOST_ROWS:
        which = f"The first and last {AT_EACH_END} of {len(actions):,} rounds."
    weights = [weight for t in rounds for weight in path.values(path.next_Q(t, actions[t - 1]))]
    has_tower = any(isinstance(weight, Enclosure) and is_tower(weight) for weight in weights)
    yield Paragraph(
        f"{which} Numbers are shown to {SHORT} digits, and carried on unrounded." + f" {TOWER_WORDS}" * has_tower
    )
    yield CardDeck([Card(f"Round {t}", [Glossary(list(_parts(path, definitions, t)), f"round {t}")]) for t in rounds])


def _parts(path: PathValues, definitions: Sequence[Definition], t: int) -> Iterator[tuple[str, list[Typeset]]]:
    action = path.actions[t - 1]
    step = path.step(t, action)

    def workings(part: str, *places: int) -> list[Typeset]:
        """At those places, or else at the first few."""
        return [
            _working(path, each, t, place)
            for each in definitions
            if each.part == part and each.left[0] != "Q"
            for place in (places or path.range_of(each.index)[:MOST_ENTRIES] if each.index else [0])
        ]

    def whole(name: str, vector: Vector) -> Typeset:
        entries = [in_formula(value) for value in path.values(vector[:MOST_ENTRIES])]
        listed = joined(entries + [letter("…")] * (len(vector) > MOST_ENTRIES), ", ")
        return joined([parsed(name), bracketed(listed)], " = ")

    if path.rule.is_schedule:
        yield "rate", workings("rate") or [joined([parsed("η"), in_formula(step.eta.value_in(path.exact))], " = ")]
    yield "weights", [whole("Q", step.Q)]
    yield "vote", workings("vote", *([action] if path.instance.k > MOST_ENTRIES else [])) or [whole("P", step.P)]
    reward = in_formula(step.X.value_in(path.exact))
    yield "draw", [parsed(f"A = {action}"), joined([parsed(f"X = x_{action}"), reward], " = ")]
    yield "estimate", [*workings("estimate", action), whole("X̂", step.X_hat)]
    yield "credit", workings("credit") or [whole("X̃", step.X_tilde)]
    yield "update", [*workings("update"), whole("next Q", path.next_Q(t, action))]
    if remembered := workings("memory"):
        yield "memory", remembered


def _working(path: PathValues, definition: Definition, t: int, place: int) -> Typeset:
    """left = formula = numbers = value. Weights that are still to be divided by their sum have no left side."""
    at = {ROUND: t, NOW: t, DRAWN: path.actions[t - 1], definition.index or "": place}
    written = TermWriter({**IN_A_ROUND.shown, definition.index or "?": str(place)})
    sides = [written(definition.left)] * (definition.relation == "==") + [written(definition.right)]
    numbers, value = path.with_numbers(definition.right, at), ("numeral", brief(path.value(definition.right, at)))
    return joined([*sides, *map(WITH_SIGNS, dict.fromkeys([numbers, value]))], " = ")
