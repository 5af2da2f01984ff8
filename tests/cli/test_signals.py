"""However a command is stopped, it gives no verdict and leaves no process."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from made_instances import dense

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it signals a process group")

# A suite that runs in the background inherits an ignored SIGINT, which a terminal's command does not.
SCRIPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from proofs_numeric.cli import main
main()
"""
STARTING, WORKING = 0.02, 0.7  # Seconds of a worker's processor time.


def stopped(arguments, stop, moment):
    command = [sys.executable, "-c", SCRIPT, *arguments, "--jobs", "2"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            while not any(is_worker(child) and child.cpu_times().user >= moment for child in process.children()):
                assert process.poll() is None
                time.sleep(0.005)
            stop(process.pid)
            out, err = process.communicate(timeout=8)  # The pipes close only when every worker has ended too.
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert out == b""
    assert b"Traceback" not in err
    return process.returncode, err


def is_worker(process):
    return any("LokyProcess" in word for word in process.cmdline())


def ctrl_c(pid):
    os.killpg(pid, signal.SIGINT)


@pytest.fixture
def long_check(tmp_path):
    dense(30, 2, 2).save(file := tmp_path / "large.json")
    return ["check", file]


@pytest.mark.parametrize("moment", [STARTING, WORKING])
def test_ctrl_c_in_a_check(long_check, moment):
    assert stopped(long_check, ctrl_c, moment) == (130, b"")


def test_ctrl_c_in_a_search():
    assert stopped(["search", "potential"], ctrl_c, WORKING) == (130, b"")


def test_workers_end_with_a_terminated_parent(long_check):
    assert stopped(long_check, lambda pid: os.kill(pid, signal.SIGTERM), STARTING) == (143, b"")


def test_workers_end_with_a_killed_parent(long_check):
    assert stopped(long_check, lambda pid: os.kill(pid, signal.SIGKILL), WORKING)[0] == -signal.SIGKILL
