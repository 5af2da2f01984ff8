"""`confirm` accepts only what is proved, and says what that is. Run as a script, this tries many more mutations."""

import copy
import json
import random
import sys
import time
from collections import Counter
from functools import cache

import pytest
from proving_by_hand import certificate_for
from true_claims import TRUE
from worlds import World

from exp4_exact import InputError
from proofs_numeric import LEMMAS, confirm, history_claim
from proofs_numeric.prover.kernel.inference import RULES

ONE = ["number", "1"]
ALIKE = [
    ["<=", "<", "==", "finite"], [">=", ">", "=="], ["add", "sub", "mul", "min", "max", "pow"], ["k", "M", "n", "eta"],
    ["neg", "square", "exp", "log", "sqrt", "reciprocal"], ["sum", "greatest"], ["expect", "played"],
    ["m0", "m1", "M0"],
    ["i0", "i1", "I0", "i0@w0,t0", "i=0"], ["t0", "t1", "T0"], ["w0", "w1", "W0"], ["P", "vote", "drawn"], list(RULES),
    ["1", "0", "-1", "2", "1/2", "1/4", "-1/2"], ["x", "outcome"], ["value", "exp", "log", "indicator", "argmax"],
]  # fmt: skip


@cache
def original(name):
    if name in TRUE:
        claim, algorithm, coverage = TRUE[name]
        return certificate_for([claim], algorithm, **coverage)
    return certificate_for([next(lemma for lemma in LEMMAS if lemma.name == name)])


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], list | dict):
            yield from places(data[key])


def mutated(certificate, rng):
    certificate = copy.deepcopy(certificate)
    for _ in range(rng.choice([1, 1, 2])):
        part = certificate.get(rng.choice(["claims", "claims", "process", "steps"]))
        options = list(places(part if part and isinstance(part, list | dict) and rng.random() < 0.97 else certificate))
        (holder, key), other = rng.choice(options), rng.choice(options)
        value, how = holder[key], rng.random()
        if how < 0.1:
            del holder[key]
        elif how < 0.2:
            holder[key] = copy.deepcopy(rng.choice([other[0][other[1]], None, 1.5, {}, [], "", True]))
        elif isinstance(value, int):
            holder[key] = not value if isinstance(value, bool) else value + rng.choice([-1, 1, 2])
        elif isinstance(value, list):
            rng.shuffle(value)
        else:
            holder[key] = rng.choice(next((group for group in ALIKE if value in group), ALIKE[-3]))
    return certificate


def mutation_trial(name, seed):
    """It raises if a mutant is accepted and is false of its own process, or is refused with anything but one line."""
    certificate = original(name)
    try:
        checked = confirm(mutant := mutated(certificate, random.Random(seed)))
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
        return "refused"
    if all(mutant[key] == certificate[key] for key in ("process", "claims")):
        return "the same statement"
    worlds = [world for place in range(6) if (world := World(checked.theorem.process, place)).is_assumed]
    for proposition, _ in [part for parts in checked.theorem.claims.values() for part in parts]:
        assert all(world.satisfies(proposition) for world in worlds), (name, seed)
    return "another true statement"


def test_no_mutant_that_is_accepted_is_false():
    names = ["second-moment", "estimate of an action", "martingale"]
    counts = Counter(mutation_trial(name, seed) for name in names for seed in range(60))
    assert counts["refused"] > 100
    assert counts["another true statement"] > 0


def test_the_world_notices_a_false_statement():
    theorem = confirm(original("second-moment")).theorem
    ((proposition, _),) = theorem.claims["second-moment"]
    reversed_ = type(proposition)(proposition.variables, (), (), ("<", *proposition.conclusion[:0:-1]))
    assert not World(theorem.process, 0).satisfies(reversed_)


def test_it_prints_the_hypotheses_the_algorithm_and_the_statement(cli, tmp_path):
    (path := tmp_path / "proof.json").write_text(json.dumps(original("floor")))
    outcome = cli("confirm", path, "--json")
    assert outcome.code == 0
    assert outcome.json["hypotheses"] == ["n ≥ 1", "k ≥ 2", "M ≥ 2", "γ > 0", "γ < 1"]
    assert "η = γ / k" in outcome.json["definitions"]
    assert outcome.json["claims"]["floor"]["statements"][0] == "for every history, action i: γ / k ≤ P[i]"


def test_the_square_of_a_sum_does_not_read_as_a_sum_of_squares():
    certificate = certificate_for([history_claim(lambda h: h.Q.sum() ** 2 == 1, name="square")])
    assert confirm(certificate).claims["square"] == ("for every history: (Σ_m(Q[m]))² = 1",)


def test_a_name_cannot_pass_for_a_statement():
    certificate = copy.deepcopy(original("unbiased"))
    certificate["claims"][0]["name"] = "  for every history: 1 ≤ 0"
    assert "\n'  for every history: 1 ≤ 0'\n" in repr(confirm(certificate))


def nested(depth):
    return json.loads('["neg", ' * depth + json.dumps(ONE) + "]" * depth)


def part(**changes):
    plain = {"variables": [], "drawn": [], "premises": [], "conclusion": ["==", ONE, ONE], "facts": []}
    return {"claims": [{"name": "mine", "parts": [plain | changes]}]}


def steps(*more):
    return {"steps": [*more]}


SUM_OF_FOUR = [["1", [[name, [], "1"]]] for name in ("n", "k", "M", "eta")]
BAD = {
    "no parts": ({"claims": [{"name": "regret-bound", "parts": []}]}, "states nothing"),
    "no claims": ({"claims": []}, "no claim"),
    "no steps": (steps(), "not shown to be sound"),
    "another version": ({"version": 2}, "version 1"),
    "another format": ({"format": "instance"}, "not a certificate"),
    "a false part": (part(conclusion=["<", ONE, ONE]), "do not prove"),
    "a loose index": (part(conclusion=["finite", ["prior", "m0"]]), "not bound"),
    "an expert that may not exist": (part(conclusion=["finite", ["prior", "m=2"]]), "not bound"),
    "a step from the future": (steps(["multiply", 1, 1]), "malformed"),
    "a method that is no rule": (steps(["check", [], []]), "no such rule"),
    "an unproved sign": (steps(["symbol", "value", [], [["-1", []]], 2]), "not proved"),
    "too deep": (part(conclusion=["finite", nested(400)]), "too large"),
    "many variables": (part(variables=[f"m{j}" for j in range(3000)]), "too large"),
    "many premises": (part(premises=[["<=", ONE, ONE]] * 3000), "too large"),
    "many steps": (steps(*[["axiom", "k ≥ 2"]] * 30_000), "too large"),
    "many factors": (
        steps(["plain", [["1", [["same m", [f"m{j}", f"m{j + 1}"], "1"] for j in range(999)]]]]),
        "too large",
    ),
    "long exponents": (steps(["plain", [["1", [["n", [], f"1/{10**1200 + j}"] for j in range(40)]]]]), "too large"),
    "a growing number": (steps(["plain", [["3", []]]], *[["multiply", j, j] for j in range(60)]), "too large"),
    "a growing polynomial": (steps(["plain", SUM_OF_FOUR], *[["multiply", j, j] for j in range(60)]), "too large"),
}


@pytest.mark.parametrize(("changes", "complaint"), BAD.values(), ids=BAD)
def test_what_is_no_proof_is_refused_quickly(changes, complaint):
    certificate, start = original("unbiased") | changes, time.process_time()
    with pytest.raises(InputError, match=complaint):
        confirm(certificate)
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("", "not JSON"), ("[" * 10**5, "too large"), ("[]", "not a certificate"), (" " * (2**23 + 1), "too large")],
    ids=["empty", "deep", "a list", "long"],
)
def test_a_file_that_is_no_certificate(cli, tmp_path, content, complaint):
    (path := tmp_path / "proof.json").write_text(content)
    outcome = cli("confirm", path)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert complaint in outcome.err


if __name__ == "__main__":
    names = ["second-moment", "potential", "regret-bound", "estimate of an action", "floor", "ix tail", "loop", "roots"]
    for name in names:
        print(name, dict(Counter(mutation_trial(name, seed) for seed in range(int(sys.argv[1])))), flush=True)
