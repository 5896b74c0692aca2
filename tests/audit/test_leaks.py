import random
from dataclasses import replace

import numpy as np

from textlogit.audit.overlap import SIMILARITY, containing, nearly_equal
from textlogit.settings.params import Split
from textlogit.text.tokens import Tokens
from textlogit.training.defaults import small_grid


def test_each_kind_is_counted_and_the_clean_rows_are_scored_alone(reviews, audit_of):
    texts, labels = reviews
    split = [2 if at % 5 == 0 else 0 for at in range(len(texts))]
    before = audit_of(texts, labels, split=split)
    assert not [line for line in before.findings if line.startswith("Leak")]
    sources = [at for at, text in enumerate(texts) if split[at] == 0 and len(text.split()) > 30][:90]
    copies = [texts[at].upper() for at in sources[:40]] + [f"{texts[at]} indeed" for at in sources[40:70]]
    copies += [" ".join(texts[at].split()[5:17]) for at in sources[70:]] + ["good", "the film is"]
    found = audit_of(texts + copies, labels + [labels[at] for at in sources] + labels[:2], split=split + [2] * 92)
    leaks, old = found.leaks, before.leaks
    assert (leaks.equal - old.equal, leaks.near - old.near, leaks.contained - old.contained) == (40, 30, 20)
    assert leaks.clean.rows == old.clean.rows + 2
    assert leaks.clean.value < found.noise.accuracy.value
    assert (leaks.examples[0].row, leaks.examples[0].training_row) == (2001, sources[0] + 1)
    assert any(line.startswith("Leak") for line in found.findings)


def test_the_searches_agree_with_trying_every_pair():
    chance = random.Random(0)
    rows = [[f"w{chance.randrange(300)}" for _ in range(chance.randint(6, 30))] for _ in range(200)] + [[]]
    for row in rows[:200]:
        start = chance.randrange(len(row) - 5)
        copy = row[start : chance.randint(start + 6, len(row))] if chance.random() < 0.6 else list(row)
        if chance.random() < 0.5:
            copy[chance.randrange(len(copy))] = "other"
        rows.append(copy)
    tokens, seen, test = Tokens.of(rows), np.arange(201), np.arange(201, 401)
    sets = [{*row, *zip(["^", *row], [*row, "$"], strict=True)} for row in rows]
    near = np.array([any(len(sets[a] & sets[b]) / len(sets[a] | sets[b]) >= SIMILARITY for b in seen) for a in test])
    inside = [any(f" {' '.join(rows[a])} " in f" {' '.join(rows[b])} " for b in seen) for a in test]
    found = nearly_equal(tokens, seen, test) >= 0
    assert not (found & ~near).any()
    assert found.sum() >= 0.97 * near.sum() > 50
    assert (containing(tokens, seen, test) >= 0).tolist() == inside


def test_thousands_of_texts_from_one_template():
    form = "dear customer your order {} has left our store and will reach you within three working days"
    tokens = Tokens.of([form.format(number).split() for number in range(20_000)])
    seen, test = np.arange(15_000), np.arange(15_000, 20_000)
    assert (nearly_equal(tokens, seen, test) >= 0).mean() > 0.99
    assert (containing(tokens, seen, test) < 0).all()


def pieces(reviews):
    rows = [
        (" ".join(text.split()[start:]), label, number)
        for number, (text, label) in enumerate(zip(reviews[0][::5], reviews[1][::5], strict=True))
        for start in range(min(len(text.split()), 5))
    ]
    return zip(*rows, strict=True)


def test_a_column_that_looks_like_a_group_is_named(reviews, audit_of):
    texts, labels, sentence = pieces(reviews)
    chance = random.Random(0)
    others = {"id": range(len(texts)), "day": [chance.randrange(200) for _ in texts], "stars": labels}
    assert audit_of(texts, labels, others=others).leaks.group is None
    found = audit_of(texts, labels, others=others | {"sentence": sentence})
    group = found.leaks.group
    assert (group.column, group.declared) == ("sentence", False)
    assert group.regrouped.value < 0.8 < 0.95 < found.noise.accuracy.value
    assert any("'sentence'" in line for line in found.findings)


def test_declared_groups_are_reported_only_when_cut(reviews, audit_of):
    texts, labels, sentence = pieces(reviews)
    assert audit_of(texts, labels, groups=np.array(sentence)).leaks.group is None
    found = audit_of(texts, labels, replace(small_grid(), split=Split(keep_together=False)), groups=np.array(sentence))
    assert found.leaks.group.declared
    assert found.noise.by_group
    assert any("cuts through" in line for line in found.findings)


def test_validation_rows_that_are_copies_of_training_rows(reviews, audit_of):
    texts, labels = reviews
    split = [2 if at % 5 == 0 else 0 for at in range(len(texts))]
    found = audit_of(texts + texts[1::20], labels + labels[1::20], split=split + [1] * 100)
    assert any(line.startswith("Leak: 100 of 100 validation rows") for line in found.findings)
