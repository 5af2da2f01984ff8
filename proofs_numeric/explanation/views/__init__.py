"""How an explanation is shown: in a terminal, as a web page, and as LaTeX."""

SUFFIXES = (".html", ".tex")
