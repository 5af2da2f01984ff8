"""Turning an algorithm and claims, as users write them, into the kernel's statements. This is trusted too.

The same functions run that `check` runs, on vectors whose length is unknown. Whatever would tell one length, index or
round from another is refused, so what a function returns is one formula that is right for all of them.
"""
