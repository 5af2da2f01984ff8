"""The symbolic arithmetic: a round's quantities as rational functions of the unknown weights Q.

It settles what intervals cannot, for all histories of a round at once. An identity collapses to 0,
a tight bound gets an exact range, and P cancels against 1/P before either becomes a tower.
"""
