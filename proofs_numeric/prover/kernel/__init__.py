"""What a proof for every instance rests on. It uses the standard library alone, and no other part of the toolkit.

Fix any n ≥ 1, k ≥ 2 and M ≥ 2, any instance, and any parameters. Every quantity of a run is then a real number with
up to four kinds of index: an action path w, a round t, an expert m and an action i. A sum over rounds, an inner
product and an expectation are all sums over an index, so one calculus serves for claims of every scope.

    indexed_sums    polynomials in such sums, and their normal form
    elementary      exp, log, powers, indicators and maxima of them
    language        statements as data, and what each means
    inference       the rules that make facts from facts
    certificate     reading a list of such steps, and checking that they end in the statement
"""
