"""The examples in the manual, run in order."""

import os
import re
from pathlib import Path


def test_the_examples_run(tmp_path, monkeypatch):
    manual = os.environ.get("SCREE_MANUAL") or Path(__file__).parents[3] / "docs/python.md"
    examples = re.findall(r"```python\n(.*?)```", Path(manual).read_text("utf-8"), re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
