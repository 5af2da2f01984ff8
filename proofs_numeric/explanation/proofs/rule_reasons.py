"""Why a fact is true, in words, for each of the kernel's rules."""

from collections.abc import Callable

from proofs_numeric.explanation.blocks import Prose, listing, prose
from proofs_numeric.explanation.proofs.citations import as_step, citation, is_term_of_a_sum
from proofs_numeric.explanation.proofs.fact_writer import FactWriter
from proofs_numeric.prover.kernel.indexed_sums import ONE, POSITIVE, Form
from proofs_numeric.prover.kernel.inference import A, Fact, T, W
from proofs_numeric.prover.kernel.language import Term

EXPERT = "m1"  # The kernel's name for the expert of a potential.


def reason_for(fact: Fact, writer: FactWriter, cited: Callable[[Fact], Prose]) -> Prose:
    """`cited` refers to an earlier fact. A sum of facts has no reason here, but a chain of its own."""
    if is_term_of_a_sum(use := citation(fact)):
        (atoms,) = (ONE - use.source.form).terms
        (index,) = set(atoms[0][1]) - {use.moves[1]}
        whole = writer.knowing([index]).terms(("index", index))
        return prose("the left side is never negative, and its sum over all {} is the right side", whole)
    match as_step(fact):
        case "plain", _:
            return prose("it is built of positive numbers" if fact.relation == ">" else "nothing in it is negative")
        case "square", _ if is_about_an_indicator(fact):
            return prose("the left side is 0 or 1")
        case "square", u:
            return prose("the difference of the two sides is the square of {}", writer.form(u))
        case "axiom", _:
            return prose("a rule of the game")
        case ("assumption", _) | ("suppose", _, _):
            return prose("a hypothesis")
        case "cases", _:
            return prose("the index has exactly one of these values")
        case "definition", _:
            return prose("its definition")
        case "maximum", _:
            return prose("no entry is above the greatest")
        case "multiply", a, b if not use.moves:
            return prose("write each as “a difference is not negative”, and multiply {} by {}", cited(a), cited(b))
        case "below_its_sum", _, _:
            return prose("the left side is one of two or more positive numbers whose sum is the right side")
        case "either", u, if_positive, otherwise:
            return prose(
                "by {} if {} is positive, and else by {}", cited(if_positive), writer.form(u), cited(otherwise)
            )
        case "antisymmetry", a, b:
            return prose("each side is at most the other, by {} and {}", cited(a), cited(b))
        case "taylor", u, 1:
            return prose("this is $1 + u ≤ exp(u)$, at $u =$ {}", writer.form(u))
        case "taylor", u, degree:
            return prose(
                "$exp(u)$ is above its Taylor polynomial of odd degree {}, at $u =$ {}", str(degree), writer.form(u)
            )
        case "tangent", w:
            return prose("this is $log w ≤ w − 1$, at $w =$ {}. It needs {}", writer.form(w.form), cited(w))
        case "bound", name, u, v, premises:
            at = [prose("$u =$ {}", writer.form(u)), *([prose("$v =$ {}", writer.form(v))] if v.terms else [])]
            statement, _, domain = name.partition(", for ")
            needs = listing([cited(each) for each in premises], ", and ")
            return prose(f"calculus gives ${statement}$ for ${domain}$. Take {{}}. It needs {{}}", listing(at), needs)
        case "discharge", inner, _, _:
            return prose(
                "multiply {} by a factor that is 1 where its hypothesis is true, and 0 where not",
                cited(inner),
            )
        case "release", inner, _:
            return prose(
                "for an action that can be drawn this is {}. For any other, every term counts as 0", cited(inner)
            )
        case "absurd", contradiction, _, _:
            return prose("if not, we would have the impossible {}", cited(contradiction))
        case ("support",):
            return prose("an action that is drawn has a positive probability")
        case "tower", _:
            return prose(
                "given the history, action $i$ is drawn with probability $P_i$. So each $E[f]$ on the left is "
                "$E[Σ_i P_i f(i)]$, and needs no $E$ where that sum is the same on every path"
            )
        case "supermartingale", _, each_round:
            return prose("given its history, each round multiplies the mean by at most 1, by {}", cited(each_round))
        case "telescope", potential:
            return _telescoped(potential, writer)
    if use.source is fact:
        return prose("by the rule “{}”", fact.rule)
    return prose("by {}", cited(fact))


def evident_sign(form: Form) -> str:
    return "which is built of positive numbers" if form.sign == POSITIVE else "in which nothing is negative"


def _telescoped(potential: Term, writer: FactWriter) -> Prose:
    theory = writer.polynomials.theory
    action = theory.playable(W, T, A)
    writer = writer.knowing([W, T, EXPERT]).knowing([action], [action])

    def at(term: Term, weights: Term, now: Term) -> Term:
        if term[0] in ("Q", "t"):
            return (*weights, term[-1]) if term[0] == "Q" else now
        return tuple(at(each, weights, now) if isinstance(each, tuple) else each for each in term)

    change = "sub", at(potential, ("next_Q", W, T, action), ("add", ("t", T), ("number", "1"))), potential
    first = at(potential, ("first_Q",), ("number", "1"))
    names = {index: index for index in (W, T, EXPERT, action)}
    shown = [(writer.terms(term), writer.form(theory.sense(term, names).value)) for term in (change, first)]
    return prose(
        "by the formula for the next weights, each round has {} $=$ {}. Add these up over the rounds. On the left all "
        "cancels but the last value less the first, which is {} $=$ {}",
        *shown[0],
        *shown[1],
    )


def is_about_an_indicator(fact: Fact) -> bool:
    return fact.rule == "square" and fact.form == fact.arguments[0]
