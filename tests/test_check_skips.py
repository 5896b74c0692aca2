import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
SCRIPT = Path(__file__).parents[1] / ".ci" / "check_skips.py"
TESTS = """
import pytest

def test_corpus():
    pytest.skip("needs the archives")

@pytest.mark.xfail
def test_known_fault():
    assert False
"""


def test_only_allowed_skips_pass(tmp_path):
    def check(*allowed):
        return subprocess.run([sys.executable, SCRIPT, tmp_path / "r.xml", *allowed], capture_output=True, text=True)

    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent', reason='needs an extra')")
    subprocess.run([sys.executable, "-m", "pytest", "-n", "1", "--junitxml=r.xml"], cwd=tmp_path, check=True)
    assert check("archives", "an extra").returncode == 0
    for allowed, named in [("archives", "test_module"), ("an extra", "test_corpus")]:
        result = check(allowed)
        assert result.returncode == 1 and named in result.stderr
