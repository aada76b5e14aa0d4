"""Error rates, and systems side by side."""

from htr_tf.evaluation.rates import ErrorRates, Tally, error_rates, letters_only, normalise

__all__ = ["ErrorRates", "Tally", "error_rates", "letters_only", "normalise"]
