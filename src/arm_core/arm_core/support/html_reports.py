"""Self-contained HTML pages."""

import base64
import io
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from arm_core.support.atomic_files import write_atomically


def write_page(path: Path, package: str, template: str, **values: object) -> None:
    """Fill one of the package's templates. Whatever text the values hold stays text."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, "arm_core")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    write_atomically(path, templates.get_template(template).render(values))


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
