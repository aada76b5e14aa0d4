"""A corrected line's text is the truth; its words follow."""

from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from htr_tf.document import Line, Word
from htr_tf.formats.geometry import enclosing


def matching_words(line: Line) -> list[Word]:
    """Words that spell the line's text, in the boxes of those that they replace."""
    if not line.words or _is_spelled(line):
        return line.words
    tokens = line.text.split()
    changes = SequenceMatcher(None, [word.text for word in line.words], tokens, autojunk=False)
    words: list[Word] = []
    leading: list[str] = []  # added before the first word that has a box
    for change, old_start, old_end, start, end in changes.get_opcodes():
        old, new = line.words[old_start:old_end], tokens[start:end]
        if change == "equal":
            words += old
        elif len(old) == len(new):
            words += [Word(word.id, text, word.polygon) for word, text in zip(old, new, strict=True)]
        elif old and new:
            polygon = old[0].polygon if len(old) == 1 else enclosing(word.polygon for word in old)
            words.append(Word(old[0].id, " ".join(new), polygon))
        elif new and words:
            words[-1] = _retyped(words[-1], [words[-1].text, *new])
        elif new:
            leading = new
    if leading:
        words[0] = _retyped(words[0], [*leading, words[0].text])
    return words


def spaces_after(line: Line) -> list[bool]:
    """For each of the words that spell a line, whether white space and more text come next."""
    gaps = set(accumulate(len(token) for token in line.text.split()[:-1]))
    lengths = [len("".join(word.text.split())) for word in line.words]
    return [length > 0 and end in gaps for length, end in zip(lengths, accumulate(lengths), strict=True)]


def _is_spelled(line: Line) -> bool:
    """Other tools make a comma a word of its own, so words may meet without a space."""
    pairs = zip(line.words, spaces_after(line), strict=True)
    return "".join(word.text.strip() + " " * space for word, space in pairs).split() == line.text.split()


def _retyped(word: Word, tokens: list[str]) -> Word:
    return replace(word, text=" ".join(tokens), confidence=None, alternatives=[], chances=[])
