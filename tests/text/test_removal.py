import pytest

from textlogit.text.removal import without_tokens


@pytest.mark.parametrize(
    ("text", "removed", "tokenizer", "expected"),
    [
        ("ZZQX Good, zzqx. Not zzqxy", ["zzqx"], "unicode", "Good, . Not zzqxy"),
        ("So sad : ( today:(", [":("], "unicode", "So sad today"),
        ("很好【推广】吃ａｄ", ["【推广】", "ad"], "unicode", "很好 吃"),
        ("Straße İYİ day", ["STRASSE", "iyi"], "unicode", "day"),
        ("#ad is no #ad.", ["#ad"], "whitespace", "is no #ad."),
        ("Left  alone", [], "unicode", "Left  alone"),
    ],
)
def test_removed_tokens_leave_the_text(text, removed, tokenizer, expected):
    assert without_tokens([text], removed, tokenizer) == [expected]
