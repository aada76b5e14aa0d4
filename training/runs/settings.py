"""What every training run is told."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_MINUTES = 60.0
WARM_UP, COOL_DOWN = 0.04, 0.7  # shares of the budget


def schedule(fraction: float) -> float:
    """The share of the peak learning rate: a short rise, a plateau, then a straight fall."""
    return max(0.02, min(fraction / WARM_UP, 1.0, (1 - fraction) / COOL_DOWN))


@dataclass(frozen=True)
class Budget:
    """A run ends when it meets the first of its limits."""

    minutes: float | None = None
    cpu_minutes: float | None = None
    steps: int | None = None

    def fraction(self, seconds: float, cpu_seconds: float, steps: int) -> float:
        spent = [(seconds / 60, self.minutes), (cpu_seconds / 60, self.cpu_minutes), (steps, self.steps)]
        shares = [used / limit for used, limit in spent if limit]
        return min(1.0, max(shares, default=seconds / 60 / DEFAULT_MINUTES))

    def part(self, share: float) -> "Budget":
        return Budget(
            self.minutes and self.minutes * share,
            self.cpu_minutes and self.cpu_minutes * share,
            self.steps and max(1, round(self.steps * share)),
        )


@dataclass(frozen=True)
class Settings:
    output: Path
    budget: Budget
    seed: int = 0
    patience: int = 6  # validations without a new best before stopping early; 0 never stops
    keeps_last: bool = False  # weights, rather than those that validated best
    precision: str = "auto"  # or the name of a Keras dtype policy
    optimizer: str = "adamw"  # or "soap"
    learning_rate: float | None = None  # None: the task's own
    batch_size: int | None = None  # None: the task's own
    devices: int | None = None  # the most GPUs to use; None: all
    workers: int | None = None  # processes that draw and augment; None: the task's own
    command: str = ""  # for the model's card
    recipe: str = ""  # the options that decide what is learned; a run resumes only under the same ones
