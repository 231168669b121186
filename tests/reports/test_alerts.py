import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edge.sinks import metrics

CASES = Path(__file__).with_name("alerts.yml")
RULES = Path(__file__).parents[2] / "config/prometheus/alerts.yml"
PROMTOOL = shutil.which("promtool") or shutil.which("promtool", path=Path(sys.executable).parent)


@pytest.mark.skipif(not PROMTOOL, reason="needs promtool: run scripts/get-promtool")
@pytest.mark.parametrize("arguments", [("check", "rules", RULES), ("test", "rules", CASES)])
def test_promtool_agrees(arguments):
    result = subprocess.run([PROMTOOL, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_rule_has_a_case_and_names_real_metrics():
    rules, source = RULES.read_text(), Path(metrics.__file__).read_text()
    assert all(name in CASES.read_text() for name in re.findall(r"alert: (\w+)", rules))
    assert all(f'"{name}"' in source for name in re.findall(r"kerbwatch_(\w+)", rules))
