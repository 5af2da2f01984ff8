"""Playing rounds with the audited code, through the user's adapter, and writing down what it does."""

from __future__ import annotations

import inspect
import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from exp4_exact.errors import InputError
from proofs_numeric.audit.logs.layout import LogLayout
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.logs.printed_precision import FULL
from proofs_numeric.audit.logs.round_block import Array, LogShape
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import DOUBLE, SINGLE, Rounding

Adapter = Callable[..., Any]

# A sampler that compares one uniform number with sums of P cannot resolve much less than these.
DRAWABLE = {DOUBLE.dtype: 1e-12, SINGLE.dtype: 1e-6}
INTERFACE = "probabilities(advice) and update(action, reward), or else choose(advice) and observe(reward)"


class RunEnded(Exception):
    """The audited code has raised, or its P cannot be drawn from."""


def settings_of(adapter: Adapter) -> set[str]:
    """Which of k, M, n and seed the adapter asks for."""
    if not callable(adapter):
        raise InputError(f"the adapter must be a class, or a function that makes an object with {INTERFACE}")
    signature = inspect.signature(adapter)
    names = {"k", "M", "n", "seed"} & set(signature.parameters)
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        cure = "wrap it, as in lambda k, M: MyExp4(k, M, 0.1)"
        raise InputError(f"the adapter may ask only for k, M, n and seed: {error}; {cure}") from None
    return names


class AdapterRun:
    """One run. A round is `offer(advice)`, which returns P, and then `play(rewards)`.

    Rewards are handed over as `timing` says. An update that has a parameter `round` is told whose reward it gets.
    """

    def __init__(self, adapter: Adapter, shape: LogShape, n: int, seed: int, rounding: Rounding, timing: Timing):
        self._timing, self._due = timing, defaultdict[float, list[int]](list)
        self.shape, self.n, self.records = shape, n, list[dict[str, Any]]()
        self.random = np.random.default_rng(seed)
        self._uniform, self._drawable = random.Random(seed).random, DRAWABLE[rounding.dtype]
        settings = {"k": shape.k, "M": shape.M, "n": n, "seed": seed}
        self._make = lambda: adapter(**{name: settings[name] for name in settings_of(adapter)})
        self._player: Any = None
        self.is_forceable, self.names_rounds = True, False

    def offer(self, advice: Array) -> list[float]:
        """P, with NaN for what the code does not tell."""
        k, given = self.shape.k, () if self.shape.is_exp3 else (advice.copy(),)
        record: dict[str, Any] = {"action": 0, "reward": 0.0}
        if self.records:  # If the code raises, the round keeps the fields of the others.
            record |= {name: value * math.nan for name, value in self.records[0].items() if name in ("p", "q")}
            record |= {"applied": None} if "applied" in self.records[0] else {}
        self.records.append(record | {"forced": False} | ({"advice": advice} if given else {}))
        record = self.records[-1]
        record.setdefault("p", np.full(k, math.nan))
        if self._player is None:
            self._start(given)
        if self.is_forceable:
            record["p"] = _floats(self._called(self._player.probabilities, *given), "probabilities()", (k,))
        else:
            chosen = self._called(self._player.choose, *given)
            if not isinstance(chosen, tuple | list) or len(chosen) != 2:
                raise InputError("the adapter's choose() must return the action, and P or the action's probability")
            record["action"], record["p"] = self._action(chosen[0]), _floats(chosen[1], "choose()", (k,), ())
        if self._has("weights"):
            record["q"] = _floats(self._called(self._player.weights), "weights()", (self.shape.M,))
        if not 0 < record["p"].sum() < math.inf or record["p"].min() < 0:
            raise RunEnded
        self._P: list[float] = record["p"].tolist() if record["p"].ndim else [math.nan] * k
        return self._P

    def can_force(self, action: int) -> bool:
        return self.is_forceable and self._P[action] >= self._drawable

    def play(self, rewards: Sequence[float], action: int | None = None, wait: float | None = None) -> None:
        """Impose `action` if the code could have drawn it. Otherwise it draws, or is drawn for.

        `wait` overrides the timing: the reward is handed over so many rounds late, or never if that is ∞.
        """
        record = self.records[-1]
        if action is not None and self.can_force(action):
            record["action"], record["forced"] = action, True
        elif self.is_forceable and self._has("draw"):
            record["action"] = self._action(self._called(self._player.draw))
        elif self.is_forceable:
            record["action"], record["forced"] = self._drawn(), True
        record["reward"], t = float(rewards[record["action"]]), len(self.records)
        if wait is not None:
            record["applied"] = None if wait == math.inf else t + int(wait)
        self._due[t + wait if wait is not None else int(self._timing.due(t)) if self._timing.is_late else t].append(t)
        for drawn in self._due.pop(t, ()):
            earlier, whose = self.records[drawn - 1], {"round": drawn} if self.names_rounds else {}
            if self.is_forceable:
                self._called(partial(self._player.update, **whose), earlier["action"], earlier["reward"])
            else:
                self._called(partial(self._player.observe, **whose), earlier["reward"])

    def log(self) -> Log:
        return Log(list(enumerate(self.records, 1)), LogLayout(), FULL, first_action=0)

    def _start(self, advice: tuple[Array, ...]) -> None:
        self._player = self._called(self._make)
        self.is_forceable = self._has("probabilities")
        calls = (
            {"probabilities": advice, "update": (0, 0)} if self.is_forceable else {"choose": advice, "observe": (0,)}
        )
        for name, arguments in calls.items():
            try:
                signature = inspect.signature(getattr(self._player, name))
                self.names_rounds = name in ("update", "observe") and "round" in signature.parameters
                signature.bind(*arguments, **{"round": 1} if self.names_rounds else {})
            except (AttributeError, TypeError):
                cause = f"its {name}() takes other arguments" if self._has(name) else f"it has no {name}()"
                exp3 = "; one that does not take M is Exp3, and gets no advice" * self.shape.is_exp3
                raise InputError(f"the adapter needs the methods {INTERFACE}, but {cause}{exp3}") from None

    def _has(self, method: str) -> bool:
        """An array that happens to be called `weights` is no part of the interface."""
        return callable(getattr(self._player, method, None))

    def _drawn(self) -> int:
        left = self._uniform() * sum(self._P)
        for action, p in enumerate(self._P):
            if (left := left - p) < 0:
                return action
        return self._P.index(max(self._P))

    def _action(self, action: Any) -> int:
        if action not in range(self.shape.k):
            raise InputError(f"the adapter played {action!r}; actions are 0 to {self.shape.k - 1}")
        return int(action)

    def _called(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            self.records[-1]["exception"] = " ".join(f"{type(error).__name__}: {error}".split())
            raise RunEnded from error


def _floats(returned: Any, method: str, *shapes: tuple[int, ...]) -> Array:
    try:
        if (values := np.array(returned, dtype=float)).shape in shapes:
            return values
    except (TypeError, ValueError):
        pass
    raise InputError(f"the adapter's {method} must give a list of {shapes[0][0]} numbers")
