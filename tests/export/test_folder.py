"""The command, and the model file that it leaves."""

import ast
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from textlogit import InputError, load
from textlogit.cli import export as command
from textlogit.cli.main import build_parser
from textlogit.export import classifier
from textlogit.export.folder import export

FORMAT_1 = Path(__file__).parents[1] / "inference/format1"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_command_writes_a_module_that_needs_only_the_standard_library(trained, make_texts, bare, tmp_path, capsys):
    folder, texts = tmp_path / "new/it's 文件夹", make_texts(6)[0]
    command.run(build_parser().parse_args(["export", str(trained("three")), "-o", str(folder)]))
    assert str(folder / "classifier.py") in capsys.readouterr().out
    assert sorted(files_in(folder)) == ["classifier.py", "model.safetensors"]
    code = "import sys; sys.path.append(sys.argv[1]); import classifier; "
    code += f"print(ascii(classifier.load().predict({texts!a})))"
    answers = ast.literal_eval(bare(tmp_path, "-c", code, folder).stdout.decode())
    assert answers == load(trained("three")).predict(texts).tolist()


def test_the_script_has_the_syntax_of_python_3_9_and_imports_nothing_else():
    nodes = list(ast.walk(ast.parse(Path(classifier.__file__).read_text(encoding="ascii"), feature_version=(3, 9))))
    names = [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names
    assert "strict" not in [node.arg for node in nodes if isinstance(node, ast.keyword)]


@pytest.mark.parametrize(
    ("name", "reason"), [("encoder", "needs an encoder"), ("tfidf-tweet", "tokenizer 'tweet' needs NLTK")]
)
def test_a_model_that_needs_more_is_refused_with_the_reason(name, reason, tmp_path):
    with pytest.raises(InputError, match=f"cannot export .*{name}.*{reason}"):
        export(FORMAT_1 / f"{name}.safetensors", tmp_path / "out")
    assert files_in(tmp_path) == {}


def test_an_earlier_export_is_replaced_and_other_files_stay(exported, trained):
    (exported / "notes.txt").write_text("mine")
    export(trained("two"), exported)
    assert len(classifier.load(exported / "model.safetensors").classes_) == 2
    assert sorted(files_in(exported)) == ["classifier.py", "model.safetensors", "notes.txt"]
    assert (exported / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("case", ["a script", "a lone model", "no model", "the source", "a file", "a damaged source"])
def test_a_refusal_changes_no_file(case, exported, trained, tmp_path):
    source, folder, message = trained("two"), exported, "is not from an export"
    if case == "a script":
        (exported / "classifier.py").write_text("print('mine')")
    elif case == "a lone model":
        (exported / "classifier.py").unlink()
    elif case == "no model":
        (exported / "model.safetensors").write_text("another program's")
    elif case == "the source":
        source, message = exported / "model.safetensors", "would replace"
    elif case == "a file":
        folder, message = exported / "classifier.py", "is a file; name a folder"
    else:
        (source := tmp_path / "cut").write_bytes(trained("two").read_bytes()[:-9])
        message = "is cut off"
    before = files_in(exported)
    with pytest.raises(InputError, match=message):
        export(source, folder)
    assert files_in(exported) == before


def test_a_changed_byte_is_refused_or_changes_no_answer(trained, tmp_path):
    model = load(trained("three"))
    replace(model, head=replace(model.head, offsets=model.predict_proba([""])[0].astype("f4"))).save(tmp_path / "model")
    data, texts = (tmp_path / "model").read_bytes(), ["ab cd", ""]
    expected = classifier.load(tmp_path / "model").predict_proba(texts)
    # The checksum does not cover the list of arrays, so each of its bytes is tried.
    start, refused = 8 + int.from_bytes(data[:8], "little"), set()
    in_arrays = range(start, len(data), len(data) // 50)
    for at in [*range(80), *range(data.index(b'"dtype"') - 20, start), *in_arrays]:
        (tmp_path / "changed").write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        try:
            assert classifier.load(tmp_path / "changed").predict_proba(texts) == expected
        except classifier.InputError:
            refused.add(at)
    assert refused >= set(in_arrays)


@pytest.mark.parametrize("case", ["absent", "empty", "cut off", "a pointer", "format 1"])
def test_the_script_names_a_model_that_it_cannot_use(case, exported, bare):
    model, message = exported / "model.safetensors", b"model.safetensors is damaged"
    if case == "absent":
        model.unlink()
        message = b"copy the whole exported folder"
    elif case == "format 1":
        shutil.copy(FORMAT_1 / "tfidf-unicode.safetensors", model)
        message = b"has format 1"
    else:
        model.write_bytes({"empty": b"", "cut off": model.read_bytes()[:-8], "a pointer": b"version 1\noid 0"}[case])
    done = bare(exported, "classifier.py", stdin=b'{"text": "a"}\n', status=1)
    assert done.stdout == b"" and message in done.stderr and done.stderr.count(b"\n") == 1
