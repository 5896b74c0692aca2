"""What column names say about their columns."""

import re
from collections import Counter
from collections.abc import Sequence

from textlogit import limits
from textlogit.errors import InputError
from textlogit.messages import shown

# The columns that `textlogit suggest` adds. They never get a role.
SUGGESTED_ROW, SUGGESTED_GUESS = SUGGEST_COLUMNS = ("suggested_row", "suggested_guess")

_WORDS = {
    "text": "text review comment sentence phrase body content message tweet description feedback utterance document "
    "abstract question query narrative 文本 评论 内容 正文 句子 评价 留言 描述 评语",
    "label": "label class category sentiment polarity target stars star rating score intent topic emotion tag type "
    "标签 类别 分类 情感 评分 星级 类型 情绪 意图",
    "other": "id index number date time timestamp created url file title subject user author name split group "
    "编号 序号 日期 时间 标题 用户",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_USUAL = re.compile(f"(?:(?:{'|'.join(_ROLES)})[ _.-]?)+")


def fold(name: str) -> str:
    return name.strip().casefold()


def last_word(name: str) -> str:
    """Return `id` for `review_id` or `reviewId`. In Chinese, a word is taken to be two characters."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[一-鿿]+", name)
    last = words[-1].lower() if words else ""
    return last if last.isascii() else last[-2:]


def role_of(name: str) -> str | None:
    """Return "text", "label" or "other" by a name's last word, so that `review_id` is no review."""
    if fold(name).startswith("label_"):  # label_text spells out a label.
        return "label"
    return _ROLES.get(last_word(name))


def is_usual(cell: str, given: Sequence[str]) -> bool:
    """Tell whether a cell is a name that the user gave, or is made only of words that name columns."""
    return fold(cell) in map(fold, given) or (len(cell) < 40 and bool(_USUAL.fullmatch(fold(cell))))


def column_names(cells: Sequence[str], source: object) -> list[str]:
    """Return a header's names without outer spaces. Columns with no name are called column1, column2 and so on."""
    if len(cells) > limits.MAX_COLUMNS:
        raise InputError(f"{source} has {len(cells):,} columns, more than {limits.MAX_COLUMNS:,}; remove some")
    names = [cell.strip() or f"column{i}" for i, cell in enumerate(cells, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{source} has {count} columns named {shown(name)}; rename or remove all but one")
    return names


def is_made_up(name: str) -> bool:
    """Tell whether a name is one that `column_names` gives to a column with none."""
    return bool(re.fullmatch(r"column\d+", name))
