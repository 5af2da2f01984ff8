"""Whether the actions are plausible draws from P.

Each test bets on the next action at odds that are fair under P, and starts with a capital of 1. By
Ville's inequality the capital ever reaches c with probability at most 1/c. That holds however P
adapts and however long the log is, so the first round at which it does can be named.
"""

from collections.abc import Iterable

import numpy as np

from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock, first

FALSE_ALARM_RATE = 1e-6
NEARLY_ONE = 1e-4  # A logged P that misses 1 by more is no distribution to test draws against.
STAKES = np.array([0.01, 0.04, 0.15, 0.5, 0.95])[:, None, None]


class SamplerTest:
    """Bets for and against each action and the likeliest one, and on the actions being uniform."""

    def __init__(self, k: int):
        self._k = k
        self._log_capital = np.zeros((len(STAKES), 2 * (k + 1) + 1))
        self._threshold = np.log(self._log_capital.size / FALSE_ALARM_RATE)
        self._seen, self._expected = np.zeros(k + 1), np.zeros(k + 1)
        self._draws = 0
        self.evidence = ""

    @property
    def hidden_bias(self) -> float | None:
        """How far any action's chance may have been from P, on average, by Azuma's inequality. None with no draws."""
        if not self._draws:
            return None
        by_chance = np.sqrt(np.log(2 * self._k / FALSE_ALARM_RATE) / (2 * self._draws))
        return min(float(abs(self._seen - self._expected)[:-1].max() / self._draws + by_chance), 1)

    def bad_draw(self, block: RoundBlock, P: Bounds) -> Finding | None:
        if not len(block) or (passed := self.passes(block, P)) == len(block):
            return None
        return Finding(Kind.WRONG_SAMPLER, int(block.t[passed]), self.evidence, line=int(block.line[passed]))

    def passes(self, block: RoundBlock, P: Bounds) -> int:
        """How many of these rounds go by before a bet wins, which then sets `evidence`."""
        rounds, is_drawn = np.arange(len(block)), ~block.forced
        likeliest = P[0].argmax(0)
        happened = np.vstack([block.action == np.arange(self._k)[:, None], block.action == likeliest]) * is_drawn
        lo, hi = np.minimum(np.concatenate([P, P[:, None, likeliest, rounds]], 1), 1) * is_drawn
        uniform = np.where(is_drawn, 1 / (self._k * block.played(P[1])) - 1, 0)
        winnings = np.vstack([happened - hi, lo - happened, uniform])
        log_capital = self._log_capital[..., None] + np.log1p(STAKES * winnings).cumsum(-1)
        passed = first((log_capital > self._threshold).any((0, 1)))
        self._log_capital = log_capital[..., min(passed, len(block) - 1)]
        self._draws += int(is_drawn[: passed + 1].sum())
        self._seen += happened[:, : passed + 1].sum(-1)
        self._expected += (lo + hi)[:, : passed + 1].sum(-1) / 2
        if passed < len(block):
            self.evidence = self._told(int(self._log_capital.max(0).argmax()))
        return passed

    def _told(self, bet: int) -> str:
        if bet == 2 * (self._k + 1):
            return "actions that P makes rare or impossible are played too often"
        event = bet % (self._k + 1)
        name = "the likeliest action" if event == self._k else f"action {event}"
        return f"{name} was played {self._seen[event]:,.0f} times, where P expects {self._expected[event]:,.1f}"


def first_bad_draw(blocks: Iterable[RoundBlock], k: int) -> Finding | None:
    """The test on the logged P alone, for as long as that is a distribution."""
    test = SamplerTest(k)
    for block in blocks:
        lo, hi = block.bounds[:, :k].sum(1)
        sound = block[: first(block.is_broken | (lo > 1 + NEARLY_ONE) | (hi < 1 - NEARLY_ONE))]
        if (found := test.bad_draw(sound, sound.bounds[:, :k])) or len(sound) < len(block):
            return found
    return None


def before_the_draw(block: RoundBlock, forecast: Bounds, k: int) -> Array:
    """Bounds on P that do not depend on the action, as a lone propensity would."""
    return block.bounds[:, :k] if block.has_all_of(k) else forecast[:, :k]
