"""The result of a check, and its views."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from exp4_exact import Instance, Real
from exp4_exact.description import Description
from exp4_exact.writing.decimals import as_json, counted, is_tight, written
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Cell, Marked, Sheet, Table, Tone, headline

Verdict = Literal["holds", "fails", "undecided"]

TONES: dict[Verdict, Tone] = {"holds": "good", "fails": "bad", "undecided": "open"}
EXIT_CODES: dict[Verdict, int] = {"holds": 0, "fails": 1, "undecided": 3}
LONGEST_PATH_SHOWN = 24


@dataclass(frozen=True)
class Witness:
    """Where a slack is least. `path` has the actions so far; `round` is None for a whole path or the instance."""

    path: tuple[int, ...]
    round: int | None
    indices: Mapping[str, int]
    part: str | None
    lhs: Real
    relation: str
    rhs: Real

    @property
    def place(self) -> str:
        actions = ",".join(map(str, self.path[:LONGEST_PATH_SHOWN])) + ",…" * (len(self.path) > LONGEST_PATH_SHOWN)
        parts = [f"round {self.round}" if self.round else "", f"path {actions}" if actions else ""]
        parts += [f"{name} = {index}" for name, index in self.indices.items()]
        return "; ".join(filter(None, [*parts, self.part])) or "the instance"

    def to_json(self, digits: int) -> dict[str, Any]:
        where = {"path": list(self.path), "round": self.round, "indices": dict(self.indices), "part": self.part}
        return where | {"lhs": as_json(self.lhs, digits), "relation": self.relation, "rhs": as_json(self.rhs, digits)}


@dataclass(frozen=True)
class Confirmation:
    """What the second opinion made of a verdict, from `scope`: the witness, or every path."""

    status: Literal["confirmed", "abstained"]
    scope: str
    reason: str | None


@dataclass(frozen=True)
class Result:
    """One claim's. It is about `count` cases of its `scope`. `reason` says why it is undecided."""

    summary: str
    verdict: Verdict
    scope: str
    count: int | None
    means: tuple[str, ...]
    slack: Real | None
    witness: Witness | None
    reason: str | None = None
    is_empty: bool = False  # It holds, but would have whatever the learner played.
    second_opinion: Confirmation | None = None

    @property
    def checked(self) -> str:
        plural = "histories" if self.scope == "history" else f"{self.scope}s"
        if self.scope == "instance" or self.count is None:
            return "the instance" if self.scope == "instance" else f"all {plural}"
        return counted(self.count, self.scope, plural)

    def to_json(self, digits: int) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "statement": self.summary,
            "scope": self.scope,
            "count": self.count,
            "means": sorted(self.means),
            "slack": None if self.slack is None else as_json(self.slack, digits),
            "witness": self.witness and self.witness.to_json(digits),
            "reason": self.reason,
            "second_opinion": self.second_opinion and vars(self.second_opinion),
        } | ({"empty": True} if self.is_empty else {})


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """It is true only if every claim holds, so `assert check(…)` means what it says."""

    instance: Instance
    algorithm: Description
    paths: int | None
    regret: Real
    claims: Mapping[str, Result]
    digits: int
    notes: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.claims.values())

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def to_json(self) -> dict[str, Any]:
        shape = {"n": self.instance.n, "k": self.instance.k, "M": self.instance.M}
        return {
            "verdict": self.verdict,
            **shape,
            **self.algorithm.to_json(self.digits + 3),
            "paths": self.paths,
            "regret": as_json(self.regret, self.digits + 3),
            "claims": {name: result.to_json(self.digits + 3) for name, result in self.claims.items()},
            "notes": list(self.notes),
        }

    def sheet(self) -> Sheet:
        claims = self.claims.items()
        paths = "paths not counted" if self.paths is None else counted(self.paths, "path", "paths")
        verdicts: list[list[Cell]] = [
            [name, Marked(r.verdict, TONES[r.verdict]), r.checked, "" if r.reason else ", ".join(sorted(r.means))]
            for name, r in claims
        ]
        columns = ["claim", "verdict", "over", "proved by"]
        if opinions := self._opinions_on_every_path:
            columns.append("second opinion")
            verdicts = [[*row, opinion.status] for row, opinion in zip(verdicts, opinions.values(), strict=True)]
        slacks = [self._slack_row(name, r) for name, r in claims if r.witness or (r.slack is not None and not r.reason)]
        return [
            headline(self.verdict, self._scope(), TONES[self.verdict]),
            f"{self.instance.dimensions}; {paths}; {self.algorithm}",
            f"expected regret: {self._written(self.regret)}",
            Table(columns, verdicts),
            *([Table(["claim", "least slack", "lhs", "rhs", "where"], slacks)] if slacks else []),
            *self._remarks(),
        ]

    @property
    def _opinions_on_every_path(self) -> dict[str, Confirmation]:
        opinions = {name: result.second_opinion for name, result in self.claims.items()}
        return {name: opinion for name, opinion in opinions.items() if opinion and opinion.scope == "every path"}

    def _scope(self) -> str:
        names = [name for name, result in self.claims.items() if result.verdict == self.verdict]
        if self.verdict != "holds":
            return ", ".join(names)
        subject = {1: names[0], 2: "both claims"}.get(len(names), f"all {len(names)} claims")
        return f"{subject}, on every path of this instance"

    def _slack_row(self, name: str, result: Result) -> list[str]:
        sides = ["", "", ""]
        if witness := result.witness:
            sides = [self._written(witness.lhs), self._written(witness.rhs), witness.place]
        return [name, "" if result.slack is None else self._written(result.slack), *sides]

    def _remarks(self) -> Iterator[str]:
        for reason in dict.fromkeys(result.reason for result in self.claims.values() if result.reason):
            names = [name for name, result in self.claims.items() if result.reason == reason]
            yield f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undecided: {reason}."
        opinions = self._opinions_on_every_path
        for reason in dict.fromkeys(opinion.reason for opinion in opinions.values() if opinion.reason):
            names = [name for name, opinion in opinions.items() if opinion.reason == reason]
            yield f"The second opinion abstained on {', '.join(names)}: {reason}."
        decided = [(name, r.slack) for name, r in self.claims.items() if r.slack is not None and not r.reason]
        if wide := [name for name, slack in decided if not is_tight(slack, self.digits)]:
            yield f"The least slack of {', '.join(wide)} is known only as shown, at the tightest case that was seen."
        if not is_tight(self.regret, self.digits):
            yield "The expected regret is known only as shown."
        yield from self.notes

    def _written(self, value: Real) -> str:
        return written(value, self.digits + 1)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "fails" if "fails" in found else "undecided" if "undecided" in found else "holds"
