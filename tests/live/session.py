"""A running R, and the settings that choose the generated cases."""

import json
import os
import shutil
import subprocess
from pathlib import Path

CASES = int(os.environ.get("BROOMISH_CASES", 200))
SEED = int(os.environ.get("BROOMISH_SEED", 1))
REFERENCE = Path(__file__).parent.parent / "reference"


def ask_r(script, cases, folder):
    assert shutil.which("Rscript"), "Rscript is not on the path: see docs/architecture.md"
    questions, answers = folder / "cases.json", folder / "answers.json"
    questions.write_text(json.dumps(cases))
    subprocess.run(["Rscript", script, questions, answers], cwd=REFERENCE, check=True)
    return json.loads(answers.read_text(encoding="utf-8"))
