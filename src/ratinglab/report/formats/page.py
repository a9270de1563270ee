"""report.html: one file, with its figures, style and script inside."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ratinglab.report.blocks import Document


def page(document: Document) -> str:
    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = _base64
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.from_string(template).render(
        document=document,
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
