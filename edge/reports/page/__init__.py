"""The report's page. It has no script and fetches nothing, so it can be mailed, filed and printed."""

from collections import Counter
from importlib.metadata import version

from edge.reports.page import wording
from edge.reports.page.sheets import STATES, SiteSheet

__all__ = ["SiteSheet", "render"]


def render(sheets: list[SiteSheet]) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    jinja = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {name: getattr(wording, name) for name in ("number", "percent", "duration", "words")}
    return jinja.get_template("page.html").render(
        sites=sheets,
        fleet=sorted(enumerate(sheets, 1), key=lambda each: STATES.index(each[1].state)),
        states=Counter(sheet.state for sheet in sheets),
        release=version("kerbwatch"),
    )
