"""A sweep is one check for each rate."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from exp4_exact import Exp4, Instance, lecture
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from proofs_numeric.catalogue import resolved
from proofs_numeric.checker import check, enclose
from proofs_numeric.checker.options import Options, require_checkable
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.sweeps.curves import Sweep, SweepPoint
from proofs_numeric.sweeps.learning_rates import rates_for
from proofs_numeric.workers import Workers

# Over all the rates. Less work takes about as long as processes take to start.
ENTRIES_WORTH_WORKERS, PATHS_WORTH_WORKERS = 4_000, 2**24
FEWEST_RATES_SHARED = 3


def swept(
    instance: Instance | None,
    claims: Any,
    algorithm: Exp4 | None,
    eta_range: Any,
    points: int | None,
    etas: Any,
    options: Mapping[str, Any],
) -> Sweep:
    settings = Options.read(options)
    if isinstance(claims, list | tuple) and not claims:
        instance, algorithm = lecture() if instance is None else instance, algorithm_or_default(algorithm)
    else:
        instance, claims, algorithm = resolved(instance, claims, algorithm)
        claims = [claim.name if claim in LEMMAS else claim for claim in claims]  # A worker would not know a copy.
    own_rate = algorithm.for_instance(require_checkable(instance)).parameters.eta
    rates, found = rates_for(instance, eta_range, points, etas), list[SweepPoint]()
    entries = len(rates) * instance.n * instance.k * instance.M
    is_large = entries > ENTRIES_WORTH_WORKERS or len(rates) * instance.k**instance.n > PATHS_WORTH_WORKERS
    workers, each = Workers(jobs=1), {name: value for name, value in options.items() if name != "progress"}
    if len(rates) >= FEWEST_RATES_SHARED:  # With fewer, it is each walk that is shared out.
        workers, each = settings.workers, each | {"jobs": 1, "scheduler": None, "executor": None}
    settings.progress("Varying η", 0)
    with workers.results(partial(_point, instance, claims, algorithm, each), rates, is_large=is_large) as results:
        for point in results:
            found.append(point)
            settings.progress("Varying η", len(found) / len(rates))
    found.sort(key=lambda point: ROUGH.enclose(point.eta).lo)
    is_schedule = callable(own_rate) or (isinstance(own_rate, str) and own_rate == "anytime")
    notes = ("The algorithm's own rate is set aside: η is constant in each row.",) * is_schedule
    return Sweep(instance, tuple(found), settings.digits, (*notes, *instance.notes))


def _point(instance: Instance, claims: Any, algorithm: Exp4, options: Mapping[str, Any], eta: Any) -> SweepPoint:
    learner = algorithm.with_parameters(eta=eta)
    if claims:
        report = check(instance, claims, algorithm=learner, **options)
        return SweepPoint(report.algorithm, report.regret, report.claims)
    (regret,) = enclose(lambda game: game.regret, instance, algorithm=learner, **options)
    description = Description.of(learner.rule_for(instance), Options.read(options).digits, instance.advice[0])
    return SweepPoint(description, regret, {})
