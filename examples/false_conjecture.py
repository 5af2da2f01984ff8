"""A conjecture that looks plausible, and the search that refutes it.

Run it with Python, or as: exp4-exact search --claims examples/false_conjecture.py
"""

from exp4_exact import dot, log
from proofs_numeric import path_claim, search


@path_claim
def sharper_potential(path, m):
    """The potential inequality, with η/4 in place of η/2."""
    gain = path.sum(lambda r: r.X_tilde[m] - dot(r.Q, r.X_tilde))
    spread = path.sum(lambda r: dot(r.Q, r.L_tilde**2))
    return gain <= log(path.M) / path.eta + path.eta / 4 * spread


if __name__ == "__main__":
    print(search(sharper_potential))
