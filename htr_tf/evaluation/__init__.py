"""Error rates, and systems side by side."""

from htr_tf.evaluation.rates import (
    WILDCARD,
    ErrorRates,
    Tally,
    error_rates,
    letters_only,
    normalise,
    transcribed,
)

__all__ = ["WILDCARD", "ErrorRates", "Tally", "error_rates", "letters_only", "normalise", "transcribed"]
