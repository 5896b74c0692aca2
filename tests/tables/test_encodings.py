import pytest

from textlogit.errors import InputError

SENTENCES = {
    "cp932": ["配達がとても早くて助かりました①", "味は普通ですが、値段が高すぎます"],
    "big5": ["餐點非常好吃，送得很快", "等了兩個小時，東西都冷掉了"],
    "gb18030": ["很好吃，送得快", "等了两个小时，太难吃了"],
    "euc_kr": ["배송이 정말 빨라서 좋았습니다", "품질이 생각보다 나쁩니다"],
    "cp1250": ["Zamówienie przyszło późno, ale jakość jest świetna", "Żadnych zastrzeżeń, polecam każdemu"],
    "cp1251": ["чайник очень удобный и красивый", "курьер опоздал на два часа"],
    "cp1252": ["très agréable, déjà commandé à nouveau", "l’hôtel était désagréable"],
    "cp1253": ["πολύ καλό προϊόν και γρήγορη παράδοση", "δεν μου άρεσε καθόλου"],
    "cp1254": ["ürün çok güzel, kargo hızlıydı", "satıcı ilgisizdi, beğenmedim"],
    "cp1255": ["מוצר טוב מאוד והמשלוח מהיר", "לא אהבתי את השירות"],
    "cp1256": ["منتج جيد جدا والتوصيل سريع", "الخدمة سيئة ولن أطلب مرة أخرى"],
}


def table_of(texts):
    return "text,label\n" + "".join(f'"{text}",x\n' for text in texts)


@pytest.mark.parametrize("encoding", SENTENCES)
@pytest.mark.parametrize("ascii_rows", [0, 20_000])
def test_an_encoding_is_detected_and_named(read, notes, encoding, ascii_rows):
    texts = ["a plain film"] * ascii_rows + SENTENCES[encoding] * 5
    assert read("a.csv", table_of(texts).encode(encoding))["text"] == texts
    [note] = notes
    named = note.split(" as ")[1].split()[0]
    assert SENTENCES[encoding][0].encode(encoding).decode(named) == SENTENCES[encoding][0]


@pytest.mark.parametrize("word", ["don’t", "café", "£5", "“so” – so", "Größe"])
@pytest.mark.parametrize("times", [1, 30])
def test_english_from_excel_with_a_few_other_letters(read, word, times):
    texts = ["a plain film"] * 100 + [f"I said {word} again"] * times
    assert read("a.csv", table_of(texts).encode("cp1252"))["text"] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_needs_no_note(read, notes, small_blocks, encoding):
    texts = ["plain"] * 100 + ["é"]
    assert (read("a.csv", table_of(texts).encode(encoding))["text"], notes) == (texts, [])


def test_a_nul_in_a_text_is_no_sign_of_utf16(read):
    assert read("a.tsv", b"id\ttext\tlabel\n0\tfirst\trow\n1\t\x1f\t\x00\n")["label"] == ["row", "\0"]


@pytest.mark.parametrize("damage", ["café".encode("latin-1"), "很好吃".encode()[:-1] + b" ok"])
@pytest.mark.parametrize("line", [2, 151, 301])
def test_utf8_with_a_damaged_line_is_refused_with_that_line(read, damage, line):
    lines = table_of(["déjà 很好"] * 300).encode().splitlines(keepends=True)
    lines[line - 1] = damage + b",x\n"
    with pytest.raises(InputError, match=f"not utf-8 text at line {line}:"):
        read("a.csv", b"".join(lines))


def test_damage_long_before_the_first_utf8_letter(read, small_blocks):
    with pytest.raises(InputError, match="not utf-8 text at line 2:"):
        read("a.csv", b"text,label\ncaf\xe9,x\n" + b"plain,x\n" * 200 + "déjà,x\n".encode() * 50)


def test_a_given_encoding_overrules(read, notes):
    assert read("a.csv", "text,label\nда,1\n".encode("cp1251"), encoding="cp1251")["text"] == ["да"]
    assert "as cp1251" in notes[0]
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(InputError, match="--encoding"):
            read("a.csv", b"text,label\n\xe9,1\n", encoding=encoding)
