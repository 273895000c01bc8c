import pytest


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://www.A.com/Path/?utm_source=x&p=2&gclid=y#top", "a.com/Path?p=2"),
        ("http://a.com:80/?utm_medium=x", "a.com"),
        (" //a.com:8080/x ", "a.com:8080/x"),
        ("a.com?SPM=1&q=/b?c", "a.com?q=/b?c"),
        ("https://a.com/?my_spm=1&b=2", "a.com?my_spm=1&b=2"),
        ("https://例子.中国/新闻#a?b", "例子.中国/新闻"),
        (" ", None),
        (None, None),
    ],
)
def test_a_url_loses_only_what_varies_between_visits(values, url, expected):
    assert values([{"text": "a", "url": url}], "urls") == [expected]
    assert values([{"text": "a", "url": url}], "rows") == [{"text": "a", "url": url}]
