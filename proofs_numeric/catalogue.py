"""Finding claims by name: in a user's file, among the lemmas, or in the gallery."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.config import algorithm_or_default
from exp4_exact.errors import quoted
from proofs_numeric.claims.claim import Claim
from proofs_numeric.gallery import CONTROL, GALLERY, Exhibit
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.user_files import load_module

Wanted = Claim | Exhibit | str

_EXHIBITS = {exhibit.claim: exhibit for exhibit in (*GALLERY.values(), CONTROL)}


def claims_in(path: Path | None) -> list[Claim]:
    """The claims at the top level of a Python file. One that it only imports to build on is not among them."""
    if path is None:
        return []
    if ".py:" in path.name:
        raise InputError(f"claims: give the file alone, not {quoted(path.name)}; check --only NAME picks a claim")
    found = [value for value in vars(load_module(path)).values() if isinstance(value, Claim)]
    own = [claim for claim in found if claim not in LEMMAS and claim not in _EXHIBITS]
    if not found:
        raise InputError(f"{path}: found no claim; put @history_claim, @path_claim or @instance_claim on a function")
    return list(dict.fromkeys(own or found))


def named(name: str, own: Sequence[Claim] = ()) -> Claim:
    """Hyphens and underscores are alike. The user's `own` claims come first."""
    known = [*own, *LEMMAS, *_EXHIBITS]
    for claim in known:
        if claim.name.replace("_", "-") == name.strip().replace("_", "-"):
            return claim
    if alike := get_close_matches(name, [claim.name for claim in known], n=1, cutoff=0.75):
        raise InputError(f"there is no claim named {quoted(name)}; did you mean {alike[0]}?")
    names = ", ".join(claim.name for claim in known if claim not in _EXHIBITS)
    hint = "" if own else "; yours need --claims FILE.py"
    raise InputError(f"there is no claim named {quoted(name)} among {names} and the gallery{hint}")


def exhibit_of(claim: Claim) -> Exhibit | None:
    """A claim from the gallery brings its own algorithm and instance."""
    return _EXHIBITS.get(claim)


def resolved(
    instance: Instance | None, wanted: Wanted | Iterable[Wanted], algorithm: Exp4 | None
) -> tuple[Instance, list[Claim], Exp4]:
    """What a check is about, once names are looked up and a gallery claim has filled in what was left out."""
    claims, algorithm = _distinct(wanted), algorithm_or_default(algorithm)
    exhibits = [exhibit for claim in claims if (exhibit := exhibit_of(claim))]
    for exhibit in exhibits:
        completed = exhibit.completed(algorithm)
        if len(claims) > 1 and completed is not algorithm and exhibit.algorithm.parameters != Exp4().parameters:
            raise InputError(f"{exhibit.name} has an algorithm of its own, so check it by itself")
        algorithm = completed
    if instance is None:
        instance = exhibits[0].instance if exhibits and len(claims) == 1 else lecture()
    return instance, claims, algorithm


def _distinct(wanted: Wanted | Iterable[Wanted]) -> list[Claim]:
    by_name: dict[str, Claim] = {}
    for each in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
        claim = named(each) if isinstance(each, str) else each.claim if isinstance(each, Exhibit) else each
        if isinstance(claim, Exp4):
            raise InputError("claims: found an algorithm; pass it as algorithm=…")
        if not isinstance(claim, Claim):
            raise InputError(
                f"{quoted(claim)} is not a claim; put @history_claim, @path_claim or the like on a function"
            )
        if by_name.setdefault(claim.name, claim) is not claim:
            raise InputError(f"two claims are named {quoted(claim.name)}; give one another with name=…")
    if not by_name:
        raise InputError("claims: there is nothing to check")
    return list(by_name.values())
