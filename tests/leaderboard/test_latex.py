import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from covocab.records.store import write_records
from covocab_leaderboard.render.latex import as_latex
from covocab_leaderboard.render.table import tabulate, text
from made_up_results import made_up_grid
from support import made_up_pair


def table_of(*names):
    return as_latex([tabulate("names", "Имена", [{"name": name} for name in names], [text("Δρ", "name")])])


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("Čeština", r"\v{C}e\v{s}tina \\"),
        ("Norsk bokmål, Føroyskt", r"Norsk bokm\r{a}l, F\o{}royskt \\"),
        ("русский", r"russkiy \\ % русский"),
        ("νερό", r"nero \\ % νερό"),
        ("ρ", r"$\rho$ \\"),
        ("[a]--b 50%_", r"{[}a{]}{-}-b 50\%\_ \\"),
        ("−0.02 ± 0.01", r"$-$0.02 $\pm$ 0.01 \\"),
    ],
)
def test_a_name_is_exact_where_the_default_fonts_allow_and_is_otherwise_transliterated(name, line):
    assert line in table_of(name).splitlines()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_every_table_compiles_with_no_package_whatever_its_names(cli):
    names = ["русский", "日本語", "العربية", "Tiếng Việt", "þąę«»", r"\input{x}$&#^~", "😀"]
    write_records(Path("results/a.jsonl"), [r for name in names for r in made_up_pair(tokenizer=name, pieces=names)])
    write_records(Path("results/b.jsonl"), made_up_grid(task="метки", type_overlap=1))
    Path("t.csv").write_text("точность,a,b\n" + "".join(f"{n},{n % 3},{n % 5}\n" for n in range(12)), encoding="utf-8")
    tables = cli("report", "--format", "latex").out
    tables += cli("correlate", "t.csv", "--score", "точность", "--predictors", "a,b", "--format", "latex").out
    letters = [chr(n) for n in [*range(0x3000), *range(0x3000, sys.maxunicode, 997)]]
    letters = [letter for letter in letters if unicodedata.category(letter) not in ("Cn", "Cs", "Co")]
    tables += table_of(*("".join(letters[start : start + 40]) for start in range(0, len(letters), 40)))
    Path("paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper"], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1000:]
    assert r"$\Delta\rho$" in tables and b"Missing character" not in Path("paper.log").read_bytes()
