"""From crops to text."""

RECOGNISER_KINDS = ("words", "letters", "hmm")  # the kinds of model that read; the others only find places
