import json
import math
import subprocess
import sys

import numpy as np
import pytest

from risorius.errors import BadOption
from risorius_models.atomic import InUse
from risorius_training.reports.folder import claim_results
from risorius_training.reports.report import Report
from risorius_training.reports.sections import Estimate, Section


def test_users_names_stay_text_and_nan_is_null(tmp_path):
    section = Section("<i>", ["<i>", "x"], [["<i>", math.nan]], "<i>", [np.zeros((4, 4, 3), "u1")])
    Report("<i>", ["<i>"], [section], conclusion="<i>").write(tmp_path)
    assert "<i>" not in (tmp_path / "report.html").read_text()
    tables = json.loads((tmp_path / "report.json").read_text())["tables"]
    assert tables == {"<i>": [{"<i>": "<i>", "x": None}]}


def test_the_terminal_gets_aligned_tables_but_not_the_folded_ones():
    records = [{"Target": "AU1", "ICC": Estimate(0.5, -1e-5, 0.75)}, {"Target": "Mean", "n": 2}]
    sections = [Section.of("Scores", records), Section.of("More", records, folded=True)]
    assert Report("", [], sections).as_text().splitlines() == [
        "Scores",
        "Target  ICC                     n",
        "AU1     0.500 (0.000 to 0.750)  -",
        "Mean    -                       2",
    ]


def test_a_folder_is_refused_while_another_process_holds_it_and_free_once_that_dies(tmp_path):
    code = (
        "import sys, pathlib; from risorius_training.reports.folder import claim_results\n"
        "with claim_results(pathlib.Path(sys.argv[1]), overwrite=False): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "out"], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(InUse), claim_results(tmp_path / "out", overwrite=True):
            pass
        first.kill()
    with claim_results(tmp_path / "out", overwrite=False, with_bundle=True):
        (tmp_path / "out/report.json").touch()
    with pytest.raises(BadOption, match="holds"), claim_results(tmp_path / "out", overwrite=False):
        pass
