"""Commands that take a user's own text or table."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from covocab.base.errors import InputError
from covocab.cli.options import Format, Formats, say, show

app = Typer()


@app.command()
def overlap(
    files: Annotated[list[Path], Argument(metavar="FILE FILE [FILE]", help="Text, one language a file.")],
    vocabulary_size: Annotated[int, Option(min=1, max=10**6, help="Pieces for each file.")] = 2000,
    character_coverage: Annotated[float, Option(min=0.98, max=1)] = 1.0,
    tokenizer: Annotated[str, Option(metavar="T", help="A name or a path.")] = "bpe",
    form: Formats = Format.table,
) -> None:
    """Count the tokens that two or three texts share, as the paper does."""
    from covocab.vocabulary.comparison import compare_files
    from covocab.vocabulary.submissions import find_tokenizer
    from covocab_leaderboard.experiments.overlap import overlap_tables

    if len(files) not in (2, 3):
        raise InputError(f"overlap takes two or three files, not {len(files)}.")
    found = compare_files(files, find_tokenizer(tokenizer), vocabulary_size, character_coverage)
    show(overlap_tables(found), form, found)


@app.command()
def correlate(
    table: Annotated[Path, Argument(metavar="TABLE", help="CSV, TSV or JSON Lines.")],
    score: Annotated[str, Option(metavar="COLUMN", help="The column to explain.")],
    predictors: Annotated[str, Option(metavar="A,B", help="The columns that may explain it.")],
    controls: Annotated[str, Option(metavar="C,D", help="Columns to hold fixed.")] = "",
    by: Annotated[str, Option(metavar="E,F", help="Analyse each value apart, as for model, task and tokenizer.")] = "",
    lower: Annotated[str, Option(metavar="A,B", help="Columns in which lower is closer or better.")] = "",
    higher: Annotated[
        str, Option(metavar="A,B", help="Columns in which higher is, although named like a distance.")
    ] = "",
    average: Annotated[bool, Option("--average", help="Average the rows of a repeated pair.")] = False,
    centre: Annotated[
        bool, Option("--centre", help="Subtract each pair's mean over the models or tokenizers.")
    ] = False,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the analysis in this results folder, for the site.")
    ] = None,
    form: Formats = Format.table,
) -> None:
    """Test which columns of your own table predict its score."""
    from covocab_leaderboard.correlation import saved
    from covocab_leaderboard.correlation.directions import directions
    from covocab_leaderboard.correlation.reading import read_measurements
    from covocab_leaderboard.correlation.tables import Correlation

    def names(listed: str) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in listed.split(",") if name.strip()))

    if not names(predictors) or score in names(f"{predictors},{controls}"):
        raise InputError("--predictors needs at least one column, and neither it nor --controls may hold the score.")
    columns = [score, *names(f"{predictors},{controls}")]
    flipped = directions(columns, names(lower), names(higher))
    sets = read_measurements(table, columns, names(by), average, centre)
    found = [Correlation(data, score, names(predictors), names(controls), flipped) for data in sets]
    show([result for one in found for result in one.tables()], form)
    if save:
        path = saved.save(save, f"{table.stem}-{score}", found)
        say(f"Saved in {path}. Analyses that were saved before are kept; delete a file to take one off the site.")
