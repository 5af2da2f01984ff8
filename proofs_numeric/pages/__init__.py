"""What the web pages have in common: the template engine, the frame and stylesheet, and plots.

A page extends `base.html`, which needs `title` and `command`, and fills the blocks `header` and `main`.
"""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from exp4_exact.writing.sheet import printable


def environment(package: str) -> Environment:
    """For the templates in a package's `templates` folder. Whatever they insert is escaped."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
