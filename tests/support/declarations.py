"""tools/answers.py, which reads the declarations of the answers' keys."""

import runpy
from types import SimpleNamespace

from support.corpus import ROOT

tool = SimpleNamespace(**runpy.run_path(str(ROOT / "tools/answers.py")))
