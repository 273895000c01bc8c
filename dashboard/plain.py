"""Users' text, made harmless for each place that would read it as markup."""

import html
import re


def literal(text: str) -> str:
    """For Markdown. Backslashes would still let addresses become links; a code span does not. The style hides it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def escaped(text: object) -> str:
    """For the content of an HTML element, and for Plotly, which does not know `&quot;`. Never for an attribute."""
    return html.escape(str(text), quote=False)
