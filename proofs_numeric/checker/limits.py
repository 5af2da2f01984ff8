"""How much work each method may do. All is counted in histories, so a verdict never depends on the clock."""

import math
from dataclasses import dataclass

from exp4_exact.progress import Progress


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Tests lower these, so that a tiny tree takes the routes of a large one."""

    always_simplified: int = 48  # n × k × M, up to which algebra goes before floats and the prover's normal form.
    prover_work: int = 2000  # For the prover's search, on a claim that would otherwise be undecided.

    # Histories in exact arithmetic:
    after_floats: int = 2**16  # for what the floats left open;
    on_request: int = 2**21  # where more digits, or exact arithmetic throughout, were asked for;
    without_a_walk: int = 200  # where the paths are too many to walk, in case ranges settle it early;
    in_one_round: int = 4000  # of one round, beyond which an expectation is finished in floats;
    at_once: int = 4096  # held in memory for one round of an expectation;
    instead_of_floats: int = 128  # for a law, whose rational probabilities then come out as fractions;
    for_counting: int = 4096  # to count paths, where the support depends on the history.

    # An expectation in Arb:
    worth_arb: float = 128  # the fewest paths;
    arb_leaves: int = 2**19  # the most paths, where the floats were too wide;
    arb_leaves_on_request: int = 2**24  # the same, where more digits were asked for than floats have;
    arb_task_leaves: int = 2**15  # paths in one task for a worker.

    # The walk in floats:
    block: int = 8192  # histories in one array, enough to hide the cost of calling NumPy;
    merged_in_one_round: int = 2**17  # the most histories of one round that are compared for merging;
    merged_in_all: int = 2**22  # the same, of all rounds;
    task_leaves: int = 2**21  # paths in one task for a worker;
    worth_compiling: float = 2**18  # histories of one round, from which on it is walked in native code;
    suspects: int = 500  # paths that may have the least slack, and are kept for exact arithmetic.


@dataclass(frozen=True)
class Effort:
    """What one question may spend. An expectation also stops once more than `widest` histories of a round remain."""

    histories: int
    progress: Progress
    widest: float = math.inf
