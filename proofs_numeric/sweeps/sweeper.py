"""A sweep is one check for each rate."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from exp4_exact import Exp4, Instance, lecture
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from exp4_exact.progress import Progress
from proofs_numeric.catalogue import resolved
from proofs_numeric.checker import check, enclose
from proofs_numeric.checker.options import Options, require_checkable
from proofs_numeric.sweeps.curves import Sweep, SweepPoint
from proofs_numeric.sweeps.rates import rates_for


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
    own_rate = algorithm.for_instance(require_checkable(instance)).parameters.eta
    rates, found = rates_for(instance, eta_range, points, etas), []
    for index, eta in enumerate(rates):
        learner = algorithm.with_parameters(eta=eta)
        each = {**options, "progress": partial(_report_share, settings.progress, index, len(rates))}
        settings.progress("Varying η", index / len(rates))
        if claims:
            report = check(instance, claims, algorithm=learner, **each)
            found.append(SweepPoint(report.algorithm, report.regret, report.claims))
        else:
            (regret,) = enclose(lambda game: game.regret, instance, algorithm=learner, **each)
            description = Description.of(learner.rule_for(instance), settings.digits, instance.advice[0])
            found.append(SweepPoint(description, regret, {}))
    found.sort(key=lambda point: ROUGH.enclose(point.eta).lo)
    is_schedule = callable(own_rate) or (isinstance(own_rate, str) and own_rate == "anytime")
    notes = ("The algorithm's own rate is set aside: η is constant in each row.",) * is_schedule
    return Sweep(instance, tuple(found), settings.digits, (*notes, *instance.notes))


def _report_share(progress: Progress, index: int, count: int, _task: str, share: float) -> None:
    progress("Varying η", (index + share) / count)
