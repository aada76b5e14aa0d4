"""Where capitals are likely. The language model knows no case, so this small automaton stands beside it."""

import numpy as np

SMALL, CAPITAL, BREAK, STOP, OTHER = range(5)  # kinds of symbol
# What came before: nothing that tells, a word in small letters or in capitals, or the word's own letters.
OPEN, AFTER_SMALL, AFTER_CAPITALS, IN_SMALL, INITIAL, INITIAL_AFTER_CAPITALS, IN_CAPITALS = range(7)
INITIAL_AFTER_SMALL, IN_ABBREVIATION = 7, 8  # capitals amid small letters seldom last long

NEXT = np.array(
    [
        [IN_SMALL, INITIAL, OPEN, OPEN, OPEN],
        [IN_SMALL, INITIAL_AFTER_SMALL, AFTER_SMALL, OPEN, OPEN],
        [IN_SMALL, INITIAL_AFTER_CAPITALS, AFTER_CAPITALS, OPEN, AFTER_CAPITALS],
        [IN_SMALL, INITIAL, AFTER_SMALL, OPEN, OPEN],
        [IN_SMALL, IN_CAPITALS, OPEN, OPEN, OPEN],
        [IN_SMALL, IN_CAPITALS, AFTER_CAPITALS, OPEN, AFTER_CAPITALS],
        [IN_SMALL, IN_CAPITALS, AFTER_CAPITALS, OPEN, AFTER_CAPITALS],
        [IN_SMALL, IN_ABBREVIATION, OPEN, OPEN, OPEN],
        [IN_SMALL, IN_ABBREVIATION, AFTER_CAPITALS, OPEN, AFTER_CAPITALS],
    ],
    np.int8,
)
CHANCE = np.ones(NEXT.shape)
CHANCE[[AFTER_SMALL, INITIAL, IN_SMALL], CAPITAL] = 0.1, 0.1, 0.002
CHANCE[[INITIAL_AFTER_CAPITALS, IN_CAPITALS], SMALL] = 0.5, 0.002
CHANCE[[INITIAL_AFTER_SMALL, IN_ABBREVIATION], CAPITAL] = 0.1, 0.25
CHANCE[IN_ABBREVIATION, SMALL] = 0.002


def kind_of(symbol: str) -> int:
    if symbol.islower() or symbol.isupper():
        return SMALL if symbol.islower() else CAPITAL
    return BREAK if symbol in " ,;-" else STOP if symbol in ".!?" else OTHER


def after(text: str) -> int:
    """The state at the start of the next word."""
    state = OPEN
    for symbol in f"{text} ":
        state = NEXT[state, kind_of(symbol)]
    return int(state)
