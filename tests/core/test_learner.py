"""The step-by-step learner, and exact sampling."""

import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from made_instances import dense

from exp4_exact import Enclosure, Exp4, InputError, Instance, Matrix, Number, lecture
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.sampling import draw
from exp4_exact.writing.decimals import is_tight

IDENTITY = [[1, 0], [0, 1]]


def test_a_learner_sees_only_its_own_reward_and_matches_a_run():
    instance = lecture()
    trace, learner = Exp4().run(instance, seed=5), Exp4().learner(k=2, M=2, n=4, seed=5)
    for rewards, advice, expected in zip(instance.rewards, instance.advice, trace.rounds, strict=True):
        action = learner.choose(np.array(advice, float))
        assert repr(learner.observe(float(rewards[action]))) == repr(expected)
    assert (learner.t, repr(learner.Q)) == (5, repr(trace.final_Q))


def test_a_mistake_is_named_and_leaves_the_learner_as_it_was():
    learner = Exp4(eta=1).learner(k=2, M=2)
    with pytest.raises(InputError, match="choose an action before"):
        learner.observe(1)
    with pytest.raises(InputError, match="round 1, expert 1: the row sums to 2"):
        learner.choose([[1, 0], [1, 1]])
    with pytest.raises(InputError, match="action 1 is impossible"):
        learner.choose([[1, 0], [1, 0]], action=1)
    assert learner.choose(IDENTITY, action=np.int64(1)) == 1
    with pytest.raises(InputError, match="observe its reward first"):
        learner.choose(IDENTITY)
    with pytest.raises(InputError, match=r"outside \[0, 1\]"):
        learner.observe(1.5)
    assert learner.observe(0).X_hat == (1, -1)


def test_only_the_tuned_rate_needs_the_horizon():
    assert (Fraction(1, 3),) * 3 == Exp4(eta="anytime").learner(k=2, M=3).Q
    with pytest.raises(InputError, match="needs the number of rounds"):
        Exp4().learner(k=2, M=2)


def test_a_seed_gives_the_same_path_at_any_digits():
    instance = Instance([[0, "1/2"], ["3/4", 0]] * 60, [["1/3", "2/3"], [1, 0]])
    paths = [{Exp4(eta=1).run(instance, seed=seed, digits=d).actions for d in (1, 12, 200)} for seed in (0, 1)]
    assert list(map(len, paths)) == [1, 1]
    assert paths[0] != paths[1]


def test_a_run_without_a_seed_reports_one_that_repeats_it():
    instance = Instance([[1, 1]] * 60, IDENTITY)
    trace = Exp4().run(instance)
    assert Exp4().run(instance, seed=trace.seed).actions == trace.actions
    assert pickle.loads(pickle.dumps(trace)).to_json() == trace.to_json()


@pytest.mark.parametrize("varying", ["seed", "round"])
def test_draws_have_the_frequencies_of_P(varying):
    exact, count = Exact(64), 5000
    p = exact.exp(Fraction(-1))
    P = [Fraction(0), p, Fraction(0), Fraction(1, 10), exact.sub(Fraction(9, 10), p), Fraction(0)]
    drawn = Counter(draw(P, i, 1, exact) if varying == "seed" else draw(P, 1, i, exact) for i in range(count))
    assert set(drawn) == {1, 3, 4}
    for action, chance in enumerate(map(float, P)):
        assert abs(drawn[action] - count * chance) <= 4 * (count * chance * (1 - chance)) ** 0.5


def test_a_draw_waits_for_more_bits_and_never_guesses():
    P = [Fraction(1, 3), Fraction(1, 3), Fraction(1, 3)]
    wide = [Enclosure.of_floats(0.3, 0.4)] * 3
    for probabilities, exact in ((P, Exact(8)), (wide, Exact(64))):
        pairs = [(draw(probabilities, seed, 1, exact), draw(P, seed, 1, Exact(256))) for seed in range(1000)]
        assert all(rough in (None, sharp) for rough, sharp in pairs)
        assert 0 < sum(rough is None for rough, _ in pairs) < 500


def test_an_action_with_a_tower_small_probability_can_be_played_but_is_not_drawn():
    learner = Exp4(eta=1000).learner(k=2, M=2, seed=0)
    for _ in range(4):
        learner.choose(IDENTITY, action=0)
        learner.observe(0)
    assert learner.choose(IDENTITY) == 1


@pytest.mark.parametrize("mixing", [lambda r: r.vote * 2, lambda r: [-1, 2], lambda r: r.vote / 0])
def test_nothing_is_drawn_from_what_is_no_distribution(mixing):
    with pytest.raises(InputError, match="round 1: P is not a distribution"):
        Exp4(mixing=mixing).run(lecture(), seed=0)


def _by_round(r):
    return r.vote if int(r.t) % 2 else (r.vote + 1 / r.k) / 2


@pytest.mark.parametrize(
    "algorithm",
    [
        Exp4(),
        Exp4(eta="anytime", variant="ix"),
        Exp4(share="1/10"),
        Exp4(variant="exp3s", gamma="1/10", share="1/10"),
        Exp4(update=lambda r: r.Q**2 / (1 + r.L_tilde)),
        Exp4(memory={"V": 1}, remember=lambda r: {"V": r.memory.V + r.Q @ r.L_tilde}, eta=lambda r: 1 / r.memory.V),
        Exp4(mixing=_by_round),
    ],
    ids=["plain", "schedule", "share", "added share", "own update", "memory", "reads t"],
)
def test_the_traced_rounds_of_a_long_run_give_what_the_rule_itself_does(algorithm):
    instance = dense(26, 2, 3)
    trace, exact, rule = algorithm.run(instance, seed=1, digits=20), Exact(600), algorithm.rule_for(instance)
    state = rule.first_state.with_numbers(Number(exact, x.value_in(exact)) for x in rule.first_state.numbers())
    for t, (record, advice) in enumerate(zip(trace.rounds, instance.advice, strict=True), 1):
        step = rule.update(rule.distribution(state, Matrix(advice), t), record.action, record.reward)
        state = rule.next_state(step)
        for name in ("Q", "P", "X_hat", "X_tilde"):
            for ours, own in zip(getattr(record, name), getattr(step, name), strict=True):
                assert is_tight(exact.hull(ours, own.value_in(exact)), 20)


def test_late_in_a_run_experts_who_agree_still_give_exact_probabilities():
    start = dense(25, 2, 2)
    instance = Instance([*start.rewards, [0, 1]], [*start.advice, [["1/3", "2/3"]] * 2])
    assert (Fraction(1, 3), Fraction(2, 3)) == Exp4().run(instance, seed=0).rounds[-1].P


def test_a_share_does_not_use_up_a_bit_in_every_round():
    learner, instance = Exp4(share="1/100").learner(k=2, M=3, n=400), dense(400, 2, 3)
    bits = learner.exact.bits
    for rewards, advice in zip(instance.rewards, instance.advice, strict=True):
        learner.observe(rewards[learner.choose(advice)])
    assert learner.exact.bits == bits
