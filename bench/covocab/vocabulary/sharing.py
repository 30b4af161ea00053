"""Find a regime, built in or a user's, and apply it."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from covocab.base.errors import CaseError, InputError, unknown
from covocab.base.schema import Parameters, Typed, explain
from covocab.base.suites import Seeds
from covocab.records.experiment import Regime
from covocab.vocabulary.isolation import isolated, time_limit
from covocab.vocabulary.lexical import Language
from covocab.vocabulary.outputs import Outputs
from covocab.vocabulary.regimes import REGIMES, Plan
from covocab.vocabulary.segmentation import Segmented
from covocab.vocabulary.submissions import read_python, submitted

Applied = tuple[dict[str, str], list[Segmented]]


class RegimeEntry(Typed):
    """A regime by name or path, with its parameters and perhaps its own seeds."""

    name: str
    seeds: Seeds | None = None
    parameters: Parameters = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"name": value} if isinstance(value, str) else value
        parameters = {key: item for key, item in value.items() if key not in ("name", "seeds")}
        for key, item in parameters.items():
            if not isinstance(item, int | float):
                raise ValueError(f"{unknown('key', key, ['name', 'seeds'])} A regime's parameters are numbers.")
        return {key: value[key] for key in value.keys() - parameters.keys()} | {"parameters": parameters}


@dataclass(frozen=True)
class FoundRegime:
    """path: a user's file; None for a regime that is built in."""

    regime: Regime
    path: Path | None

    def apply(self, source: Language, auxiliary: Language, texts: Sequence[Segmented]) -> Applied:
        """The ties, and the auxiliary's `texts` as the regime rewrites them."""
        arguments = source, auxiliary, self.regime.parameters, texts
        if self.path is None:
            return _apply(REGIMES[self.regime.name], *arguments)
        seconds = time_limit(source.sentences.ids.nbytes + auxiliary.sentences.ids.nbytes)
        inputs = [self.regime.model_dump(), [text.fingerprint for text in (source, auxiliary, *texts)]]
        inputs += [source.target_pieces, [side.translation.fingerprint for side in (source, auxiliary)]]
        folder = self._outputs.of(inputs, partial(isolated, self.path, seconds, _apply_module, *arguments))
        return json.loads((folder / "ties").read_bytes()), [Segmented.load(folder / str(n)) for n in range(len(texts))]

    @cached_property
    def _outputs(self) -> Outputs:
        assert self.path
        return Outputs(self.path)


def find_regime(entry: RegimeEntry, folder: Path) -> FoundRegime:
    """By a built-in name, a name in suites/regimes, or a path from `folder`."""
    if entry.name in REGIMES:
        return FoundRegime(Regime(name=entry.name, parameters=_checked(entry), code=None), None)
    known = submitted("regimes", (".py",))
    path = folder / entry.name if entry.name.endswith(".py") else known.get(entry.name)
    if path is None:
        raise InputError(unknown("regime", entry.name, [*REGIMES, *known]))
    if path.stem in REGIMES:
        raise InputError(f"{path} has the name of a built-in regime; rename it.")
    regime = Regime(name=path.stem, parameters=entry.parameters, code=read_python(path, "regime")[0])
    return FoundRegime(regime, path.absolute())


def _checked(entry: RegimeEntry) -> Parameters:
    """The parameters in their declared types and without defaults, so that equal regimes have one id."""
    declared = dict(list(inspect.signature(REGIMES[entry.name]).parameters.items())[2:])
    for key in entry.parameters.keys() - declared.keys():
        raise InputError(f"regime {entry.name}: {unknown('key', key, ['seeds', *declared])}")
    values = {}
    for key, parameter in declared.items():
        if key not in entry.parameters and parameter.default is parameter.empty:
            raise InputError(f'regime {entry.name} needs `{key}`: {{ name = "{entry.name}", {key} = ... }}')
        if entry.parameters.get(key, parameter.default) != parameter.default:
            try:
                values[key] = TypeAdapter(parameter.annotation).validate_python(entry.parameters[key])
            except ValidationError as error:
                raise InputError(f"regime {entry.name}: {key}: {explain(error)}") from None
    return values


def _apply_module(
    module: ModuleType,
    source: Language,
    auxiliary: Language,
    parameters: Parameters,
    texts: Sequence[Segmented],
    folder: Path,
) -> None:
    ties, texts = _apply(module.regime, source, auxiliary, parameters, texts)
    pieces = [*ties, *ties.values(), *(piece for text in texts for piece in text.pieces)]
    if not all(isinstance(piece, str) for piece in pieces):
        raise CaseError(f"{module.__file__}: every piece in a plan must be a string.")
    (folder / "ties").write_text(json.dumps(ties, sort_keys=True))
    for number, text in enumerate(texts):
        text.save(folder / str(number))


def _apply(
    function: Callable[..., Plan | Mapping[str, str]],
    source: Language,
    auxiliary: Language,
    parameters: Parameters,
    texts: Sequence[Segmented],
) -> Applied:
    plan = function(source, auxiliary, **parameters)
    if isinstance(plan, Mapping):
        plan = Plan(plan)
    if not isinstance(plan, Plan):
        raise TypeError("`regime` must return a dict from auxiliary pieces to source pieces, or a Plan")
    if plan.rewrite:
        texts = [Segmented.of([plan.rewrite(sentence) for sentence in text.tolist()]) for text in texts]
    return dict(plan.ties), list(texts)
