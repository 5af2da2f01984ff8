"""From a question about a law to its answer: which walks to make, and when to refuse."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

from exp4_exact import Exp4, FormulaError, InputError, Instance, lecture
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import UNKNOWN, Real, sign_of
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from exp4_exact.errors import quoted
from exp4_exact.reading.literals import whole
from exp4_exact.user_code import place_of
from exp4_exact.writing.decimals import counted, is_tight, is_tower
from proofs_numeric.checker import enclose, reasons
from proofs_numeric.checker.deciding import attempts
from proofs_numeric.checker.float_walk import after_head
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import TreeShape, shape_of
from proofs_numeric.checker.options import DIGITS, Options
from proofs_numeric.checker.report import Confirmation
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.checker.statements import TracedInstance
from proofs_numeric.checker.walk_summary import WalkSummary
from proofs_numeric.claims.path_and_game import Path
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.laws.atoms import Atom, Groups, atoms_of
from proofs_numeric.laws.exact_law import exact_law, exact_start
from proofs_numeric.laws.float_law import FloatLaw
from proofs_numeric.laws.law import Law
from proofs_numeric.laws.path_quantity import PathQuantity

MOST_PATHS_FOR_A_LAW = 2**26  # Unless max_paths is given. So many take about a minute.
MOST_ATOMS = 1_000_000
MOST_RUNGS = 3  # Of the ladder of precisions. What is still blurred then comes from towers.


class Estimate(NamedTuple):
    """What one walk found."""

    atoms: list[Atom]
    mean: Real
    is_sharp: bool


def law_of(
    instance: Instance | None,
    function: Callable[[Path], Any] | None,
    algorithm: Exp4 | None,
    name: str | None,
    max_atoms: int,
    options: Mapping[str, Any],
) -> Law:
    settings, instance = Options.read(options), lecture() if instance is None else instance
    _require_sense(function, max_atoms, settings)
    function, traced = function or regret, TracedInstance(instance, algorithm_or_default(algorithm), settings)
    rule, (estimate, paths) = traced.rule, _sharpest(function, traced, max_atoms)
    if any(sign_of(atom.value) & signs.UNDEFINED for atom in estimate.atoms):
        cause = "on some path it may be undefined; look for x/0, or a log or root outside its domain"
        raise FormulaError(f"{place_of(function)}: {cause}")

    confirmation = None
    if settings.confirm:
        from proofs_numeric.second_opinion import SecondOpinion

        opinion = SecondOpinion(rule, instance, paths).on_law(function, estimate.atoms, progress=settings.progress)
        confirmation = Confirmation(opinion.status, "every path", opinion.reason)
    return Law(
        name=name or getattr(function, "__name__", "<lambda>").replace("<lambda>", "quantity"),
        instance=instance,
        algorithm=Description.of(rule, settings.digits, instance.advice[0]),
        paths=paths,
        atoms=tuple(estimate.atoms),
        mean=estimate.mean,
        digits=settings.digits,
        second_opinion=confirmation,
        probability_of=partial(_probability, function, instance, algorithm, options),
    )


def regret(path: Path) -> Any:
    return path.regret


def _sharpest(function: Callable[[Path], Any], traced: TracedInstance, most: int) -> tuple[Estimate, int | None]:
    """With the number of paths. As in a check, algebra is spent only where the formulas as written will not do."""
    for totals, options in attempts(traced):
        quantity, is_last, estimate = PathQuantity(function, totals), options is traced.options, None
        shape = shape_of(quantity.transition, _most_paths(options), options.limits)
        if shape is None and not totals.rounds.has_gaps:
            continue
        walk = SharedWalk(totals, [], [], options, traced.premises)
        if premise := walk.unproved_premise:
            if is_last:
                raise InputError(f"there is no law to give: {reasons.of_premise(premise)}")
            continue
        for estimate in _estimates(quantity, shape, most, options):
            # Algebra may show that values which floats cannot tell apart are one.
            is_told_apart = quantity.rational_terms is not None or not any(atom.is_bin for atom in estimate.atoms)
            if estimate.is_sharp and (is_last or is_told_apart):
                return estimate, walk.counts["path"]
        if is_last and estimate:
            return estimate, walk.counts["path"]
    raise _too_large(traced.rounds, traced.options)


def _estimates(quantity: PathQuantity, shape: TreeShape | None, most: int, options: Options) -> Iterator[Estimate]:
    """Ever sharper ones. A tiny tree skips the floats, so that its rational probabilities come out as fractions."""
    limits, precisions = options.limits, ladder(options.digits)

    def estimate(groups: Groups, mean: Real = UNKNOWN) -> Estimate:
        atoms = atoms_of(groups, most, exact)
        are_masses_sharp = all(atom.is_certain and is_tight(atom.probability, options.digits) for atom in atoms)
        values = [atom.value for atom in groups.sharp if not atom.is_bin] + [atom.value for atom in groups.blurred]
        are_values_sharp = all(is_tight(value, options.digits) or is_tower(exact.enclose(value)) for value in values)
        mean = exact.intersect(mean, reduce(exact.add, (exact.mul(atom.value, atom.probability) for atom in atoms)))
        return Estimate(atoms, mean, are_masses_sharp and are_values_sharp)

    # Where the support depends on the history, the paths may be far fewer than the sequences of actions.
    histories, exact = limits.for_counting if shape is None else _histories(quantity, shape), precisions[0]
    is_tiny = histories <= limits.instead_of_floats and not quantity.transition.rounds.is_as_written
    if shape and options.arithmetic == "batch" and not is_tiny:
        start = after_head(quantity.transition, shape, WalkSummary.empty([], 0), options)
        yield estimate(*FloatLaw(quantity, most).walk(start, options, exact))
        if histories > 2 * limits.in_one_round:
            start = exact_start(quantity.transition, exact, Effort(limits.in_one_round, options.progress))
            if len(start.prefixes) * quantity.transition.leaves_below(start.t) <= _most_paths(options):
                yield estimate(*FloatLaw(quantity, most).walk(start, options, exact))
    is_requested = options.arithmetic == "exact" or options.digits > DIGITS
    budget = limits.on_request if is_requested else limits.after_floats
    for exact in precisions[: min(MOST_RUNGS, budget // histories)]:
        if (found := exact_law(quantity, exact, Effort(histories, options.progress))) is None:
            return
        yield estimate(found)


def _histories(quantity: PathQuantity, shape: TreeShape) -> int:
    """How many a walk enters, at most."""
    transition, sizes = quantity.transition, [1, *(max(targets) + 1 for targets in shape.head)]
    for t in range(len(sizes), transition.depth):
        sizes.append(sizes[-1] * len(transition[t].branches))
    return sum(sizes[:-1])


def _probability(
    function: Callable[[Path], Any],
    instance: Instance,
    algorithm: Exp4 | None,
    options: Mapping[str, Any],
    event: Callable[[Any], Any],
) -> Real:
    def of_event(game: Any) -> Any:
        return game.probability(lambda path: event(function(path)))

    return enclose(of_event, instance, algorithm=algorithm, **options)[0]


def _require_sense(function: object, max_atoms: int, options: Options) -> None:
    if function is not None and not callable(function):
        hint = "pass it as algorithm=…" if isinstance(function, Exp4) else "such as lambda path: path.regret"
        raise InputError(f"quantity: expected a function of the path, not {quoted(function)}; {hint}")
    if not 2 <= whole(max_atoms, "max-atoms") <= MOST_ATOMS:
        raise InputError(f"max-atoms: must be from 2 to {MOST_ATOMS:,}, not {max_atoms:,}")
    if options.sample:
        raise InputError("sample: a law is certified on every path, and cannot come from a sample")


def _most_paths(options: Options) -> int:
    return options.max_paths or min(options.most_paths, MOST_PATHS_FOR_A_LAW)


def _too_large(rounds: Rounds, options: Options) -> InputError:
    size = "up to " * rounds.has_gaps + counted(rounds.sequence_count, "path", "paths")
    return InputError(
        f"{size} are too many for a law (the limit, --max-paths, is {_most_paths(options):,} after merging); "
        "try fewer rounds"
    )
