import subprocess
import sys


def test_a_change_in_a_kernel_that_another_file_calls_is_compiled(tmp_path):
    package = tmp_path / "sums"
    package.mkdir()
    head = "from trackers.jit import kernel\n"
    (package / "outer.py").write_text(f"{head}from sums import inner\n@kernel\ndef f():\n    return inner.g()\n")

    def answer(value):
        (package / "inner.py").write_text(f"{head}@kernel\ndef g():\n    return {value}\n")
        program = "from sums.outer import f; print(f(), len(f.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, text=True).split()

    assert [answer(1), answer(1), answer(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
