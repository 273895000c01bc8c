"""URLs without the parts that differ between two visits to one page."""

import polars as pl
import pyarrow as pa

SCHEME = r"^(?:[A-Za-z][A-Za-z0-9+.\-]*:)?//"
TRACKING = "utm_[a-z_]*|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl|spm|scm|ref_src"


def canonical_urls(urls: pa.Array) -> pa.Array:
    url, _ = _split(pl.Series(urls).str.strip_chars().str.replace(SCHEME, ""), "#")
    page, query = _split(url, "?")
    host, path = _split(page, "/")
    host = host.str.to_lowercase().str.strip_prefix("www.").str.strip_suffix(":80").str.strip_suffix(":443")
    query = ("&" + query).str.replace_all(rf"(?i)&(?:{TRACKING})=[^&]*", "").str.strip_chars("&")
    page = (host + "/" + path).str.strip_chars_end("/")
    return (page + "?" + query).str.strip_chars_end("?").replace("", None).to_arrow()


def _split(texts: pl.Series, mark: str) -> list[pl.Series]:
    """What comes before the first mark, and after it."""
    return texts.str.splitn(mark, 2).struct.unnest().fill_null("").get_columns()
