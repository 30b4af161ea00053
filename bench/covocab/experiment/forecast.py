"""What a suite's cases will cost, before any is trained."""

from collections import Counter
from collections.abc import Sequence

from covocab.base.cache import NotBuilt
from covocab.base.suites import Forecast
from covocab.experiment.budget import BYTES_A_TOKEN
from covocab.experiment.cases import Case
from covocab.experiment.texts import Role
from covocab.model.device import choose_device, claim
from covocab.model.recipe import Recipe, with_preset
from covocab.model.timing import seconds_an_update

FORWARD, HYPOTHESIS = 0.3, 0.4
"""Against a token of training: the cost of scoring a token, and of one hypothesis's step in a search."""


def forecast(cases: Sequence[Case], pending: Sequence[Case], device_name: str) -> Forecast:
    """Where the text is not at hand, validating and scoring are left out, and an open budget is the preset's."""
    claim(device := choose_device(device_name))
    seconds, parents = 0.0, set()
    for case in pending:
        try:
            recipe, valid, test = case.recipe, _tokens(case, "valid"), _tokens(case, "test")
        except NotBuilt:
            recipe, valid, test = Recipe.model_validate(with_preset(case.suite.named(case.variant))), 0, 0
        stages = [recipe]
        if case.suite.child and case.auxiliaries and not case.suite.zero_shot:
            key = recipe, case.tokenizer.path, case.variant_name, *case.auxiliaries, case.seed
            stages = [recipe] * (key not in parents) + [case.suite.child.recipe(recipe)]
            parents.add(key)
        last = stages[-1]
        checks = 0 if case.suite.zero_shot else last.updates // last.validate_every
        step = HYPOTHESIS * bool(case.suite.target)
        scoring = checks * valid * (FORWARD + step / 2) + (valid + test) * (FORWARD + step * last.beam)
        each = [seconds_an_update(one, case.suite.vocabulary_size, bool(case.suite.target), device) for one in stages]
        seconds += sum(one.updates * time for one, time in zip(stages, each, strict=True))
        seconds += each[-1] * scoring / last.batch_tokens
    joint = (case for case in cases if case.regime.regime.name == "joint")
    seeds = Counter((case.variant_name, case.suite.source, case.tokenizer.path, *case.auxiliaries) for case in joint)
    return Forecast(
        seconds, len(seeds), min(seeds.values(), default=0), _test_pairs(cases[0]), bool(cases[0].suite.target)
    )


def _tokens(case: Case, role: Role) -> float:
    return case.suite.predicted(case.selected(role)).path.stat().st_size / BYTES_A_TOKEN


def _test_pairs(case: Case) -> int | None:
    try:
        return case.selected("test").pairs
    except NotBuilt:
        return case.suite.test.lines
