"""A true claim that is sharper than the book's: the second moment is at most Σ_i max_m E_mi, which is at most k."""

from exp4_exact import Instance, dot, maximum
from proofs_numeric import check, history_claim


@history_claim
def sharper_second_moment(h):
    """E[Σ_m Q_m L̃_m² | history] ≤ Σ_i max_m E_mi"""
    return h.expect(lambda r: dot(r.Q, r.L_tilde**2)) <= maximum(h.advice, axis=0).sum()


if __name__ == "__main__":
    similar_experts = [["1/2", "1/4", "1/4"], ["1/4", "1/2", "1/4"]]
    print(check(Instance(rewards=[[0, 0, 0]] * 8, advice=similar_experts), sharper_second_moment))
