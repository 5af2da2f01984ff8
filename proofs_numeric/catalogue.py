"""Finding claims by name: in a user's file, among the lemmas, or in the gallery."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from exp4_exact import InputError
from exp4_exact.errors import quoted
from proofs_numeric.claims import Claim
from proofs_numeric.gallery import CONTROL, GALLERY, Exhibit
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.user_code import load_module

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
