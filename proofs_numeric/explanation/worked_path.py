"""One path, round by round, with its numbers put into the formulas of Exp4."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from exp4_exact import Enclosure, Exp4, Instance, Real, Record, Trace
from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.reading.rows import Advice
from exp4_exact.round import Variant
from exp4_exact.writing.decimals import is_tower
from exp4_exact.writing.display import AT_EACH_END, MOST_ROWS, shown_of
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation.lemma_sides import BITS, LemmaEvaluator, LemmaSides
from proofs_numeric.explanation.numerals import MOST_ENTRIES, SHORT, decimal, listed, span

TOWER_WORDS = " “Tiny” is positive but below 1e-1000000000, and “huge” is finite but above 1e1000000000."


@dataclass(frozen=True)
class WorkedPart:
    """A part of a round. All but its name is in the notation of formulas."""

    name: str
    workings: tuple[str, ...]


@dataclass(frozen=True)
class WorkedPath:
    """`variant` tells which formulas apply. `potential` has that lemma's two sides on this path."""

    trace: Trace
    variant: Variant
    potential: tuple[LemmaSides, ...]

    @property
    def rounds(self) -> dict[int, list[WorkedPart]]:
        """All rounds of a short path; the first and last of a long one."""
        return {index + 1: list(self._stages(index + 1)) for index in shown_of(len(self.trace.rounds))}

    @property
    def caption(self) -> str:
        actions = self.trace.actions
        which = f"Actions {', '.join(map(str, actions))}."
        if len(actions) > MOST_ROWS:
            which = f"The first and last {AT_EACH_END} of {len(actions):,} rounds."
        weights = [*(weight for r in self.trace.rounds for weight in r.Q), *self.trace.final_Q]
        return f"{which} Numbers are rounded to {SHORT} digits.{TOWER_WORDS * any(map(_is_tower, weights))}"

    def _stages(self, t: int) -> Iterator[WorkedPart]:
        r, advice = self.trace.rounds[t - 1], self.trace.instance.advice[t - 1]
        next_Q = self.trace.rounds[t].Q if t < len(self.trace.rounds) else self.trace.final_Q
        yield WorkedPart("weights", (f"Q = {listed(r.Q, _numeral)}",))
        yield WorkedPart("vote", self._vote(r, advice))
        yield WorkedPart("draw", (f"A = {r.action}", f"X = x_{r.action} = {_numeral(r.reward)}"))
        yield WorkedPart("estimate", self._estimates(r))
        yield WorkedPart("credit", self._credits(r, advice))
        yield WorkedPart("update", (*self._updates(r), f"next Q = {listed(next_Q, _numeral)}"))

    def _vote(self, r: Record, advice: Advice) -> tuple[str, ...]:
        if "mixing" in self.variant.departs:
            return (f"P = {listed(r.P, _numeral)}",)
        actions = range(len(r.P)) if len(r.P) <= MOST_ENTRIES else [r.action]
        return tuple(
            _working(f"P_{i} = Σ_m Q_m E_m{i}", _products(r.Q, [row[i] for row in advice]), r.P[i]) for i in actions
        )

    def _estimates(self, r: Record) -> tuple[str, ...]:
        whole = f"X̂ = {listed(r.X_hat, _numeral)}"
        if "estimator" in self.variant.departs:
            return (whole,)
        A = r.action
        numbers = f"1 − (1 − {_factor(r.reward)}) / {_factor(r.P[A])}"
        return _working(f"X̂_{A} = 1 − (1 − X) / P_{A}", numbers, r.X_hat[A]), whole

    def _credits(self, r: Record, advice: Advice) -> tuple[str, ...]:
        if self.variant.bonus:
            return (f"X̃ = {listed(r.X_tilde, _numeral)}",)
        return tuple(
            _working(f"X̃_{m} = Σ_i E_{m}i X̂_i", _products(row, r.X_hat), r.X_tilde[m])
            for m, row in enumerate(advice[:MOST_ENTRIES])
        )

    def _updates(self, r: Record) -> Iterator[str]:
        exact, eta = Exact(bits_for(self.trace.digits)), self.trace.eta
        for m, (weight, credit) in enumerate(zip(r.Q[:MOST_ENTRIES], r.X_tilde, strict=False)):
            numbers = f"{_factor(weight)} × exp({_factor(eta)} × {_factor(credit)})"
            yield _working(f"Q_{m} exp(η X̃_{m})", numbers, exact.mul(weight, exact.exp(exact.mul(eta, credit))))


def work(instance: Instance, algorithm: Exp4, actions: Sequence[int]) -> WorkedPath:
    trace = algorithm.run(instance, actions=actions)
    lemmas = LemmaEvaluator(Rounds.of(algorithm.rule_for(instance), instance), Exact(BITS))
    return WorkedPath(trace, algorithm.variant, tuple(lemmas.at_end(trace.actions)))


def _working(formula: str, numbers: str, result: Real) -> str:
    return f"{formula} = {numbers} = {_numeral(result)}"


def _products(left: Sequence[Real], right: Sequence[Real]) -> str:
    pairs = list(zip(left, right, strict=True))
    terms = [f"{_factor(a)} × {_factor(b)}" for a, b in pairs[:MOST_ENTRIES]]
    return " + ".join(terms + ["…"] * (len(pairs) > MOST_ENTRIES))


def _factor(value: Real) -> str:
    text = _numeral(value)
    return text if text[0].isalnum() and " " not in text else f"({text})"


def _numeral(value: Real) -> str:
    if not _is_tower(value):
        return decimal(value)
    low, high = span(value)
    return "−" * (low < 0) + ("tiny" if max(-low, high) < 1 else "huge")


def _is_tower(value: Real) -> bool:
    return isinstance(value, Enclosure) and is_tower(value)
