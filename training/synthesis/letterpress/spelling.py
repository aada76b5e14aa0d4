"""Rules that turn today's Bengali into that of books printed before the spelling reform of 1936."""

import re
from collections.abc import Iterator

import numpy as np

# After a reph these were doubled; an aspirate is doubled by its plain partner.
_DOUBLES = {"চ": "চ", "ছ": "চ", "জ": "জ", "ত": "ত", "দ": "দ", "ধ": "দ", "ব": "ব", "ম": "ম", "য": "য"}
_AFTER_REPH = re.compile(f"র্([{''.join(_DOUBLES)}])(?![়্])")
_RESPELT = [
    (re.compile(modern), old)
    for modern, old in {
        "(বাড়|গাড়|পাখ|বেশ|শাড়|তৈর|সরকার|ইংরেজ|দাব|খুশ|হাত|বাঁশ|জরুর|শ্রেণ|কাহিন)ি(?=র?$|তে$)": r"\1ী",
        "(বিশেষ|প্রথম|প্রধান|সাধারণ|বস্তু|অন্ত|সম্ভব|আপাত|ফল)ত$": r"\1তঃ",
        "ক্রমশ$": "ক্রমশঃ",
        "^বাঙালি": "বাঙ্গালী",
        "^বাংলা": "বাঙ্গালা",
        "^কলকাতা": "কলিকাতা",
        "^ইংরেজ": "ইংরাজ",
        "^(হঠা|তফা|নেহা)ত$": r"\1ৎ",
        "^(কোন|ভাল|মত|বড়|ছোট|হল|কাল)ো$": r"\1",
        "^খ্রিস্ট": "খৃষ্ট",
        "স্ট": "ষ্ট",
        "(রা|ভা)ঙ(?=[াি])": r"\1ঙ্গ",
        "^(অহ|অল|ভয়|স)ং(?=[কগ])": r"\1ঙ্",
    }.items()
]

# The literary (sadhu) language has longer pronouns and verbs. Each ending is colloquial:literary.
_WORDS = """তার:তাহার তাঁর:তাঁহার তাকে:তাহাকে তাঁকে:তাঁহাকে তারা:তাহারা তাঁরা:তাঁহারা তাদের:তাহাদের
তাঁদের:তাঁহাদের তাতে:তাহাতে তা:তাহা যা:যাহা যার:যাহার যাঁর:যাঁহার যাকে:যাহাকে যারা:যাহারা যাদের:যাহাদের
যাতে:যাহাতে কার:কাহার কাকে:কাহাকে কারও:কাহারও কেউ:কেহ এটা:ইহা এটি:ইহা এর:ইহার এতে:ইহাতে এরা:ইহারা
এদের:ইহাদের ওটা:উহা ওর:উহার ওরা:উহারা ওদের:উহাদের থেকে:হইতে চেয়ে:অপেক্ষা সাথে:সহিত নেই:নাই নয়:নহে
বাইরে:বাহিরে আমাদেরকে:আমাদিগকে তাদেরকে:তাহাদিগকে এল:আসিল এলেন:আসিলেন গেছে:গিয়াছে হতে:হইতে"""
_SIMPLE = """ল:িল লো:িল লে:িলে লেন:িলেন লাম:িলাম ত:িত তো:িত তে:িতে তেন:িতেন তাম:িতাম ব:িব বো:িব বে:িবে
বেন:িবেন বার:িবার ছে:িতেছে ছেন:িতেছেন ছি:িতেছি ছ:িতেছ ছিল:িতেছিল ছিলেন:িতেছিলেন ছিলাম:িতেছিলাম"""
_PERFECT = """ে:িয়া েছে:িয়াছে েছেন:িয়াছেন েছি:িয়াছি েছ:িয়াছ েছিল:িয়াছিল েছিলেন:িয়াছিলেন েছিলাম:িয়াছিলাম"""
_ROOTS = """কর বল চল ধর পড় বস মর সর গড় দেখ লিখ শুন উঠ বুঝ ফির ফেল খেল মিল তুল খুল ভুল ঘুর ছুট ফুট ঘট শিখ
কিন ঢুক খুঁজ রাখ থাক পার জান মান আন আস হাস ভাব ডাক লাগ নাম থাম ছাড় বাড় কাট মার কাঁদ বাঁধ টান জাগ বাজ"""
# Roots that end in a vowel, as the stems of the simple, the perfect and the literary forms.
_OPEN_ROOTS = """হ:হয়:হ যে:গিয়:যা যা:গিয়:যা খে:খেয়:খা খা:খেয়:খা পে:পেয়:পা পা:পেয়:পা চাই:চেয়:চাহ নি:নিয়:ল
নে:নিয়:ল দি:দিয়:দ দে:দিয়:দ রই:রয়:রহ কই:কয়:কহ দাঁড়া:দাঁড়িয়:দাঁড়া জানা:জানিয়:জানা দেখা:দেখিয়:দেখা
পাঠা:পাঠিয়:পাঠা বাড়া:বাড়িয়:বাড়া চালা:চালিয়:চালা হারা:হারিয়:হারা বেড়া:বেড়িয়:বেড়া ঘুমা:ঘুমিয়:ঘুমা"""


def _table(entries: str) -> list[list[str]]:
    return [entry.split(":") for entry in entries.split()]


def _verbs() -> Iterator[tuple[str, str]]:
    stems = [[root, root.replace("আ", "এ").replace("া", "ে"), root] for root in _ROOTS.split()]
    for simple, perfect, literary in stems + _table(_OPEN_ROOTS):
        is_open = literary in ("হ", "ল") or literary.endswith("া")
        for stem, endings in ((simple, _SIMPLE), (perfect, _PERFECT)):
            for short, long in _table(endings):
                joint = "চ্" if short[0] == "ছ" and simple[-1] in "হািে" else ""
                root = "গ" if stem == "গিয়" else literary
                yield stem + joint + short, root + ("ই" + long[1:] if is_open and root != "গ" else long)


LITERARY = dict(_verbs()) | dict(entry.split(":") for entry in _WORDS.split())
_WORD = re.compile("[ঁ-ৎ]+")


def aged(text: str, rng: np.random.Generator) -> str:
    """The text as some author and printer of the time might have had it."""
    doubling, respelling, literary = rng.random(3) < (0.75, 0.7, 0.7)

    def change(match: re.Match[str]) -> str:
        word = LITERARY.get(match[0], match[0]) if literary else match[0]
        for modern, old in _RESPELT if respelling else ():
            word = modern.sub(old, word)
        return doubled(word) if doubling else word

    return _WORD.sub(change, text)


def doubled(word: str) -> str:
    """ধর্ম as ধর্ম্ম, and অর্ধ as অর্দ্ধ."""
    return _AFTER_REPH.sub(lambda match: f"র্{_DOUBLES[match[1]]}্{match[1]}", word)
