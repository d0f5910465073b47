import shutil
import subprocess
import sys

from penstream.daemon.recognition import compiled


def test_code_is_cached_until_a_stage_that_it_calls_changes(tmp_path):
    shutil.copy(compiled.__file__, tmp_path)
    header = "from compiled import compiled\n"
    (tmp_path / "outer.py").write_text(f"{header}from inner import f\n@compiled\ndef g(): return f()")

    def run(value):
        (tmp_path / "inner.py").write_text(f"{header}@compiled\ndef f(): return {value}")
        script = "from outer import g; print(g(), len(g.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
