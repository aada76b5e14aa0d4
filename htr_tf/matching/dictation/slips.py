"""The slips that pupils make."""

from itertools import permutations

from rapidfuzz.distance import Levenshtein

_GROUPS = {
    "kazakh letter": "әа әе ғг қк қх ңн өо ұу үу ұү һх іи іы",
    "vowel": "оа еи ея ия иы еэ ео ую ая ий",
    "voicing": "бп вф гк дт жш зс гх ғқ",
    "letter": "шщ чщ чш цс вг ьъ нм",
}
KIND_OF_CHANGE = {
    pair: kind for kind, groups in _GROUPS.items() for group in groups.split() for pair in permutations(group)
}
# Letters that are written and not heard, or the other way round.
_SILENT = "ьъйтдлвыі"


def is_slip(old: str, new: str, neighbours: str) -> bool:
    """Either letter may be empty."""
    return (old, new) in KIND_OF_CHANGE if old and new else old + new in _SILENT + neighbours


def kind_of(expected: str, written: str) -> str:
    """Both in lower case."""
    kinds = set()
    changes = Levenshtein.editops(expected, written)
    for change in changes:
        if change.tag == "replace":
            pair = expected[change.src_pos], written[change.dest_pos]
            kinds.add(KIND_OF_CHANGE.get(pair, "letter"))
        else:
            longer, place = (
                (expected, change.src_pos) if change.tag == "delete" else (written, change.dest_pos)
            )
            is_double = longer[place] * 2 in longer[max(place - 1, 0) : place + 2]
            kinds.add("double" if is_double else "letter")
    if len(changes) > max(2, len(expected) / 2):
        return "word"
    return kinds.pop() if len(kinds) == 1 else "letter"
