"""The one Jinja environment. It escapes every value, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

environment = Environment(
    loader=PackageLoader("cbr_gis", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    """Fill a template, named by its path inside the package, as in "export/html/page.html"."""
    return environment.get_template(template).render(values)
