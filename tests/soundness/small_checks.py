"""What the tests of the checker's steps share."""

from exp4_exact import Instance
from proofs_numeric import check

THREE = Instance([[1, "1/3"], ["1/2", 0], ["1/5", 1]], [[1, 0], ["1/4", "3/4"], ["1/2", "1/2"]])


def result_of(instance, claim, **options):
    (result,) = check(instance, claim, **options).claims.values()
    return result
