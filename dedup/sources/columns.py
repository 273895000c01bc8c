"""Which columns hold the text, the id, the date and the URL."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources.batch import Reading
from dedup.sources.values import is_string

# The usual names of each role, surest first. Two columns of the same rank make the choice doubtful.
USUAL = {
    "text": (
        "text 文本",
        "content contents body fulltext bodytext rawtext pagecontent maintext articletext articlebody textcontent "
        "chunktext reviewtext commenttext 正文 内容 內容 全文 文本内容 正文内容 文章内容 新闻内容 评论内容 新闻正文",
        "article document doc passage chunk paragraph sentence comment review question query message post tweet "
        "abstract description summary 文章 文档 段落 句子 评论 评价 问题 消息 留言 摘要 描述",
    ),
    "id": (
        "id",
        "docid documentid chunkid textid articleid newsid postid commentid reviewid questionid messageid tweetid "
        "uuid guid identifier 编号 編號 标识 主键 文档id 文章id 新闻id 评论id 文档编号 文章编号 新闻编号",
    ),
    "date": (
        "date day 日期",
        "published publishedat publisheddate publishdate publishtime publicationdate datepublished pubdate pubtime "
        "发布日期 发布时间 发表日期 发表时间 發布時間",
        "datetime timestamp created createdat createtime createddate 时间 時間 创建时间 创建日期 评论时间",
        "time dt partition",
    ),
    "url": ("url", "link uri href permalink pageurl articleurl sourceurl 链接 鏈接 网址 網址 原文链接"),
}
RANKS = {role: {key: rank for rank, keys in enumerate(ranks) for key in keys.split()} for role, ranks in USUAL.items()}
# The columns of labelled pairs have no role, but they too show which row is the header.
ALL_KEYS = {key for ranks in RANKS.values() for key in ranks} | {"texta", "textb", "label"}
SAMPLE_ROWS = 100


class Roles(NamedTuple):
    text: str
    id: str | None
    date: str | None
    url: str | None


def find_roles(origin: str, table: pa.Table, reading: Reading) -> Roles:
    names = table.column_names
    named = {role: _named(origin, role, name, names) for role in USUAL if (name := getattr(reading, role))}
    if len(names) == 1:
        return Roles(names[0], named.get("id"), named.get("date"), named.get("url"))
    free = [name for name in names if name not in named.values()]
    found = {role: named[role] if role in named else _guessed(origin, role, free) for role in USUAL}
    text = found["text"] or _left_over(origin, table, [name for name in names if name not in found.values()])
    return Roles(text, found["id"], found["date"], found["url"])


def find_id(origin: str, names: list[str], reading: Reading) -> str:
    name = _named(origin, "id", reading.id, names) if reading.id else _guessed(origin, "id", names)
    if name is None:
        raise DedupError(f"{origin}: no id column among {_listed(names)}. Put the name id above the ids.")
    return name


def names_text(cells: Sequence[str], reading: Reading) -> bool:
    """Whether one of the cells is the text column's name."""
    keys = {key_of(reading.text)} if reading.text else RANKS["text"].keys()
    return any(len(cell) < 100 and key_of(cell) in keys for cell in cells)


def count_known(cells: Sequence[str], reading: Reading) -> int:
    """How many different cells are usual column names, or names that the user gave."""
    keys = {key_of(cell) for cell in cells if len(cell) < 100}
    given = {key_of(name) for role in USUAL if (name := getattr(reading, role)) and name != "none"}
    return len(keys & ALL_KEYS | keys & given - {""})


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """A name without its case, width, padding and separators."""
    return re.sub(r"[\s_\-@\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def _named(origin: str, role: str, name: str, names: list[str]) -> str | None:
    if name == "none" and role != "text":
        return None
    matches = [name] if name in names else [other for other in names if key_of(other) == key_of(name)]
    if len(matches) != 1:
        raise DedupError(f"{origin}: no column {name!r} among {_listed(names)}. Give --{role} one of those.")
    return matches[0]


def _guessed(origin: str, role: str, names: list[str]) -> str | None:
    ranks = {name: RANKS[role][key_of(name)] for name in names if key_of(name) in RANKS[role]}
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    if role in best:
        return role
    if len(best) > 1:
        opt_out = "" if role == "text" else f", or pass --{role} none"
        raise DedupError(
            f"{origin}: the {role} could be in {' or '.join(best)}. Name one with --{role} {best[0]}{opt_out}."
        )
    return best[0] if best else None


def _left_over(origin: str, table: pa.Table, rest: list[str]) -> str:
    """Beside columns whose meaning is known, a single other one that holds words is surely the text."""
    letters = {name: _count_letters(table[name][:SAMPLE_ROWS]) for name in rest}
    likeliest = max(rest, key=letters.__getitem__, default="")
    if len(rest) == 1 and (letters[likeliest] or table[likeliest].null_count == len(table)):
        return likeliest
    example = likeliest if letters.get(likeliest) else "COLUMN"
    raise DedupError(f"{origin}: no text column among {_listed(table.column_names)}. Name one with --text {example}.")


def _count_letters(column: pa.ChunkedArray) -> int:
    texts = column.drop_null().to_pylist() if is_string(column.type) else []
    return sum(letter.isalpha() for text in texts for letter in text[:1000])


def _listed(names: list[str]) -> str:
    return ", ".join(name[:40] for name in names[:20]) + (", …" if len(names) > 20 else "")
