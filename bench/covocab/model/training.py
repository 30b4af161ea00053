"""The one training loop."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor

from covocab.base.errors import CaseError
from covocab.base.ragged import Ragged
from covocab.model.batches import training_batches
from covocab.model.optimizer import Optimizer
from covocab.model.stepping import Stepping
from covocab.model.transformer import Transformer


class Validation(Protocol):
    def bpc(self, model: Transformer) -> tuple[float, float]:
        """On all the validation text, which picks the checkpoint; and on the part that a learning curve shows."""

    def chrf(self, model: Transformer) -> float:
        """Dear, since it translates."""


@dataclass
class Best:
    """The best validation so far by one measure, of which more is better. Its update is 0 while there is none."""

    update: int = 0
    merit: float = -math.inf


@dataclass
class History:
    """The counters of a run. `update` is also the position in the data. stale: validations since the last gain."""

    update: int = 0
    target_tokens: int = 0
    seconds: float = 0.0
    stale: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)
    best: dict[str, Best] = field(default_factory=lambda: {"bpc": Best(), "chrf": Best()})


class Training:
    """All that training changes. `state_dict` can be saved after any update, and the run goes on from it exactly."""

    def __init__(self, model: Transformer, source: Ragged, target: Ragged, seed: int) -> None:
        self.model, self.recipe, self.source, self.target, self.seed = model, model.recipe, source, target, seed
        self.device = model.source_embedding.device
        self.stepping = Stepping.usual(self.device, self.recipe)
        self.optimizer = Optimizer(model)
        self.average = copy.deepcopy(model) if self.recipe.averaging else model
        self.skipped = torch.zeros((), device=self.device)
        self.history = History()
        self.best = {measure: copy.deepcopy(model).eval() for measure in self.history.best}
        torch.manual_seed(seed)

    @property
    def finished(self) -> bool:
        return self.history.update >= self.recipe.updates or self.history.stale >= self.recipe.patience

    def run(self, validation: Validation | None = None) -> Iterator[History]:
        """Train until the budget or the patience is spent, pausing after each update.

        With no validation, the last weights count as the best.
        """
        history, tokens = self.history, self.recipe.batch_tokens
        order = training_batches(self.target.lengths, tokens, self.seed, history.update, self.recipe.batches == "mixed")
        batches = self.stepping.batches(self.source, self.target, order, tokens, self.device)
        gradients = self.stepping.gradients(self.model)
        while not self.finished:
            start = time.perf_counter()
            batch, count = next(batches)
            self._step(gradients(batch), count)
            last = history.update == self.recipe.updates
            if validation and (last or history.update % self.recipe.validate_every == 0):
                self._validate(validation)
            elif last:
                self._check_sound()
                for measure in history.best:
                    self._keep_if_best(measure, 0)
            history.seconds += time.perf_counter() - start
            yield history

    def _step(self, gradients: Sequence[Tensor], tokens: int) -> None:
        """Nothing here waits for the device."""
        self.history.update += 1
        self.history.target_tokens += tokens
        for parameter, gradient in zip(self.optimizer.parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()  # fused Adam takes it to be laid out as the parameter is
        self.skipped += self.optimizer.step(self.history.update)
        if self.average is not self.model:
            share = max(self.recipe.averaging, 9 / (self.history.update + 10))
            with torch.no_grad():
                torch._foreach_lerp_(list(self.average.parameters()), list(self.model.parameters()), share)

    def _validate(self, validation: Validation) -> None:
        """A model that overfits gets a worse bpc while its translations still improve, so each has its own best."""
        history, model, select_by = self.history, self.average.eval(), self.recipe.select_by
        bpc, shown = validation.bpc(model)
        self._check_sound(bpc)
        history.curve.append((history.update, shown))
        gained = self._keep_if_best("bpc", -bpc)
        if select_by == "piece-chrf" or (select_by == "chrf" and not gained):
            gained = self._keep_if_best("chrf", validation.chrf(model))
        history.stale = 0 if gained else history.stale + 1
        self.model.train()

    def _check_sound(self, bpc: float = 0) -> None:
        if not math.isfinite(bpc) or 2 * float(self.skipped) > self.history.update:
            raise CaseError(f"training diverged by update {self.history.update:,}; lower the learning rate.")

    def _keep_if_best(self, measure: str, merit: float) -> bool:
        if merit <= self.history.best[measure].merit:
            return False
        self.history.best[measure] = Best(self.history.update, merit)
        self.best[measure].load_state_dict(self.average.state_dict())
        return True

    @property
    def translators(self) -> list[str]:
        """The keys of `best` whose model may be the one that translates best."""
        measures = {"bpc": ["bpc"], "chrf": ["bpc", "chrf"], "piece-chrf": ["chrf"]}[self.recipe.select_by]
        return [measure for measure in measures if self.history.best[measure].update]

    def _parts(self) -> dict[str, Transformer | Optimizer]:
        return {"model": self.model, "average": self.average, "optimizer": self.optimizer, **self.best}

    def state_dict(self) -> dict[str, Any]:
        random = torch.cuda.get_rng_state(self.device) if self.device.type == "cuda" else torch.get_rng_state()
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return parts | {"history": asdict(self.history), "skipped": self.skipped, "random": random}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        best = {measure: Best(**saved) for measure, saved in state["history"]["best"].items()}
        self.history = History(**state["history"] | {"best": best})
        self.skipped.copy_(state["skipped"])
        if self.device.type == "cuda":
            torch.cuda.set_rng_state(state["random"], self.device)
        else:
            torch.set_rng_state(state["random"])
