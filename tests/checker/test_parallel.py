import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import loky
import pytest
from made_instances import dense

from exp4_exact import Exp4, dot
from proofs_numeric import LEMMAS, check, path_claim
from proofs_numeric.checker import float_walk
from proofs_numeric.checker.limits import Limits
from proofs_numeric.workers import WorkerLost, Workers

OWN_CLAIM = path_claim(lambda p, m: p.sum(lambda r: r.X_tilde[m] - dot(r.Q, r.X_tilde)) <= 1, name="own")
OWN_VARIANT = Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / (r.propensity + "1/100"))
SMALL_TASKS = Limits(task_leaves=2**14)


def checked(**options):
    return check(dense(18, 2, 2), [*LEMMAS, OWN_CLAIM], algorithm=OWN_VARIANT, limits=SMALL_TASKS, **options).to_json()


def test_the_report_does_not_depend_on_the_split():
    with ThreadPoolExecutor(3) as threads:
        assert checked(jobs=1) == checked(jobs=2) == checked(executor=threads)


def test_small_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(loky, "ProcessPoolExecutor", None)
    assert check(dense(16, 2, 2), limits=SMALL_TASKS).verdict == "holds"


def test_a_process_that_dies_is_an_error():
    with pytest.raises(WorkerLost, match="no verdict"), Workers(2).results(os._exit, [1], is_large=True) as results:
        list(results)


def test_a_lost_worker_is_one_line_and_no_verdict(cli, monkeypatch):
    def lost(task):
        raise WorkerLost("a worker stopped")

    monkeypatch.setattr(float_walk, "finish", lost)
    outcome = cli("check")
    assert (outcome.code, outcome.out, outcome.err) == (2, "", "error: a worker stopped\n")


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as made:
        yield made


def test_a_dask_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster):
    local, killed = checked(jobs=1), []
    assert checked(scheduler=cluster.scheduler_address) == local

    def kill_halfway(task, share):
        if task == "Walking the tree" and share > 0.3 and not killed:
            killed.append(next(iter(cluster.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)

    assert checked(scheduler=cluster.scheduler_address, progress=kill_halfway) == local
    assert killed


def test_a_cluster_that_loses_every_worker_is_an_error(cluster):
    with Workers(scheduler=cluster.scheduler_address, patience=1).results(
        time.sleep, [0.1] * 999, is_large=True
    ) as done:
        next(done)
        cluster.scale(0)
        with pytest.raises(WorkerLost, match="no verdict"):
            list(done)
