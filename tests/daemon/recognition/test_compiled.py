import shutil
import subprocess
import sys

import pytest

from penstream.daemon.recognition import compiled

FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def run(tmp_path):
    """What a compiled function returns in a new process, and whether its code came from the cache."""
    shutil.copy(compiled.__file__, tmp_path)
    header = "from compiled import compiled\n"
    (tmp_path / "outer.py").write_text(f"{header}from inner import f\n@compiled\ndef g(): return f()")

    def run(value, first=""):
        (tmp_path / "inner.py").write_text(f"{header}@compiled\ndef f(): return {value}")
        script = f"{first}\nfrom outer import g; print(g(), len(g.stats.cache_hits))"
        result, hits = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path).split()
        return int(result), hits == b"1"

    return run


def test_code_is_cached_until_a_stage_that_it_calls_changes(run):
    assert [run(1), run(1), run(2)] == [(1, False), (1, True), (2, False)]


def test_damaged_code_is_never_run_and_a_full_disk_is_no_obstacle(run, tmp_path):
    assert run(1, FULL_DISK) == (1, False)
    assert not list(tmp_path.rglob("*.code"))
    run(1)
    for path in tmp_path.rglob("*.code"):
        code = bytearray(path.read_bytes())
        code[len(code) // 2] ^= 1
        path.write_bytes(code)
    assert [run(1), run(1)] == [(1, False), (1, True)]
