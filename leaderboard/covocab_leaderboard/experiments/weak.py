"""Say where no model of a study translates yet, since its deltas then compare two failures."""

from covocab_leaderboard.experiments.studies import Configuration, Experiment, origin
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text

LEAST_BLEU, LEAST_CHRF = 5, 30
"""A model translates if it reaches either. BLEU alone would fail a target that is written without spaces."""
SMALL_WIDTH = 128


def weak_models(experiment: Experiment) -> Table:
    rows: list[Row] = []
    for study in (study for study in experiment.studies if study.first.translates):
        scores = {
            one: {name: one.mean_and_sd(name, experiment.validation)[0] for name in ("bleu", "chrf")}
            for one in study.configs
        }
        if all(own["bleu"] < LEAST_BLEU and own["chrf"] < LEAST_CHRF for own in scores.values()):
            best = max(scores, key=lambda one: scores[one]["chrf"])
            row = study.labels() | scores[best]
            rows.append(row | {"advice": _advice(best), "records": best.anchor, "origin": origin(study.configs)})
    columns = [
        *experiment.mark,
        *(column for column in experiment.labels if column[0] in ("Variant", "Source", "Target")),
    ]
    columns += [number("Best chrF", "chrf", 1), number("Its BLEU", "bleu", 1), text("What to change", "advice")]
    note = (
        f"No model here reaches {LEAST_BLEU} BLEU or {LEAST_CHRF} chrF. A verdict about such models need not hold "
        "for ones that translate."
    )
    return tabulate("warnings", experiment.title("these models do not translate yet"), rows, columns, note)


def _advice(best: Configuration) -> str:
    """From the shape of the model, and from how its validation score was moving when training ended."""
    recipe, run = best.first.definition.setting.recipe, best.first.training
    steps = ['use model = "small"'] * bool(run and recipe.width < SMALL_WIDTH)
    if run and run.curve and run.best_update == run.updates:
        steps.append("raise `updates`, as it was still learning")
    return "; ".join([*steps, "add training pairs like the test text"])
