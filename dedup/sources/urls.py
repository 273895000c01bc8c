"""URLs without the parts that differ between two visits to one page."""

import polars as pl
import pyarrow as pa

TRACKING = "utm_[a-z_]*|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl|spm|scm|ref_src"

_url = pl.first().str.strip_chars().str.replace_all(r"^(?:[A-Za-z][A-Za-z0-9+.\-]*:)?//|#.*", "")
_host = _url.str.extract(r"^[^/?]*", 0).str.to_lowercase().str.replace_all(r"^www\.|:(?:80|443)$", "")
_path = _url.str.extract(r"^[^/?]*([^?]*)").str.strip_chars_end("/")
_query = _url.str.extract(r"\?(.*)").str.replace_all(rf"(?i)(?:^|&)(?:{TRACKING})=[^&]*", "").str.strip_chars("&")
CANONICAL = (
    pl.concat_str(_host, _path, pl.lit("?"), _query, ignore_nulls=True).str.strip_chars_end("?").replace("", None)
)


def canonical_urls(urls: pa.Array) -> pa.Array:
    return pl.Series("url", urls).to_frame().select(CANONICAL).to_series().to_arrow()
