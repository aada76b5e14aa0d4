"""Text as documents hold it: prose in every spelling, with sums, dates, codes, names and Latin terms."""

import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase, ascii_uppercase, digits

from training.synthesis.glyphs import SUPERSCRIPTS
from training.synthesis.spellings import before_1918, latin_1929, latin_2021
from training.synthesis.texts import ALPHABET, KAZAKH, Texts, pick

LIST_MARKS = "•☐☑"
MORE_SIGNS = "–₸₽$€§@[]_°±×<>*#&~\\{}" + SUPERSCRIPTS + LIST_MARKS
MORE_LETTERS = "ѣѳѵѢѲäçğıñöşūüÄÇĞİÑÖŞŪÜʙəƣꞑɵƏƢꞐƟ"
FULL_ALPHABET = ALPHABET + MORE_SIGNS + MORE_LETTERS

# Each other spelling of a language, with the share of writers who use it.
SPELLINGS: dict[str, list[tuple[Callable[[str], str], float]]] = {
    "kk": [(latin_2021, 0.045), (latin_1929, 0.045)],
    "ru": [(before_1918, 0.1)],
}
# 9: a digit; #: a whole number; ~: a sum; D, M, Y: day, month, year; Ж, Z: a capital; w: a Latin word; R: a
# Roman number; U: a unit; ²: a superscript digit; ж, z: a small letter; `: the sign after it, as it is.
FIGURES = (
    "#;#;#;9;9;9;99;#.;9.;9);99.;9.9.;9.9.9;(#);[#];[99];-#;-#;+#;±#;-~;~;~;~;~ U;# U;# U;#U;#,9;#,99;0,999;"
    "#.99;#%;#,9%;9,99 %;#-#;#–#;#/#;#/9;# × #;#×#;#+#;#=#;# + # = #;# - #;9*#;z < #;z > #;#°;-99°;+99 °C;"
    "§ #;§#;$#;D.M.Y;D.M.Y;D.M.Y г.;D.M.Y `ж.;D.M.99;D/M/Y;Y-M-D;«D»;Y;Y г.;Y года;Y `жылы;Y-Y гг.;Y–Y;D:99;"
    "09:D;№ #;№ #;№#;№ #/9;№ #-Ж;№ # от D.M.Y г.;999999999999;999999;9999 999999;+7 (799) 999-99-99;"
    "8-999-999-99-99;9-99-99;ЖЖ-#;ЖЖЖ-999-9Ж;ZZ999999;9 «Ж»;9Ж;#-й;#-го;#-ші;с. #;д. #, кв. #;п. 9.9;ст. #;"
    "R;R;R в.;R.;w@w.kz;w_w@w.ru;w.w9@w.com;www.w.kz;w_w;w();Z;ZZZ;f(z);z = #;*;ЖЖЖ;ЖЖ;(ЖЖЖ);«ЖЖЖЖ»;"
    "~ ₸;~ ₸;# ₸;#₸;~ ₽;# €;+~;-#,9;-99;99:99;09:99;D.M.Y;D.M.99;999999999999;"
    "#—#;#—#;9,99—9,99;Y—Y;R—R;# zz;# zz/z;(ЖЖ № #);ЖЖЖЖ;ЖЖЖЖ 9999—99;z_zz;"
    "# м`²;# м`³;# см`²;# км`²;#²;Y²;9²²;10²;z²;#².;ж);ж);ж.;z);R-ЖЖ;R-R;R класс;999 ZZZ 99;"
    "ZZ99999ZZZ9999999;ZZZZZZZZ;000;# 000;# 000 000;{w};{z, z};`#w;`##;w & w;`~#;"
    "C:`\\w`\\w;@w;z.w_99@w.kz;w-w@w.org;w.w@gmail.com;"
    "w#@mail.ru;https://w.kz;https://www.w.org/w;http://w.ru/w/w?zz=#;w.kz/w-w&z=9;w.pdf;w.docx"
)
UNITS = "₸;₸;₸;₽;₽;$;€;тг;тенге;теңге;руб.;коп.;кг;г;м;см;мм;км;л;шт.;млн;тыс.;мың;ч;мин.;%"
ROMAN = (
    "I;I;II;II;III;III;IV;V;VI;VII;VIII;IX;X;XI;XII;XIII;XIV;XV;XVI;XVII;XVIII;XIX;XX;XXI;XXII;XXIV;XXVII;XXX;"
    "XXXVI;XL;XLIII;LV"
)
LIST_SHARE, FOOTNOTE_SHARE = 0.12, 0.02  # of the writers, and of the phrases
LIST_LETTERS = "абвгдежззикаәббвг"  # б and з are most like digits
COPYBOOK_SHARE = 0.015  # of the writers
FIRMS = ["", "", "", "ООО", "ОАО", "ЗАО", "АО", "ТОО", "ИП", "ЖШС", "АҚ", "ММ"]
ENDINGS = ["ов", "ова", "ев", "ева", "ин", "ина", "ский", "ұлы", "қызы", "бек", "баев", "овна", "ович"]


class Passages(Texts):
    figure_share = 0.22  # of the phrases, which otherwise have three words or so

    def stream(self, language: str) -> Iterator[str]:
        rng = self._rng
        respell: Callable[[str], str] = str
        for spelling, share in SPELLINGS.get(language, []):
            respell = spelling if rng.random() < share else respell
        figure_share = 1.0 if rng.random() < 0.07 else self.figure_share
        if rng.random() < COPYBOOK_SHARE:
            yield from self._copybook()
        if rng.random() < LIST_SHARE:
            yield pick([*LIST_MARKS, *[f"{pick(LIST_LETTERS, rng)})"] * 2, f"{rng.integers(1, 10)})"], rng)
        while True:
            if rng.random() < figure_share:
                yield from (self.figure() + pick(["", "", "", "", "", ",", ".", ";"], rng)).split()
            elif (chance := rng.random()) < 0.03:
                yield from self.words("en", int(rng.integers(1, 3)))
            elif chance < 0.055:
                yield from self.firm(language).split()
            elif chance < 0.105:
                yield from respell(self.name(language)).split()
            elif chance < 0.105 + FOOTNOTE_SHARE:
                yield self.words(language, 1)[0] + pick(SUPERSCRIPTS, rng) + pick(["", "", ".", ","], rng)
            elif chance < 0.113 + FOOTNOTE_SHARE:
                yield pick(LIST_MARKS, rng)
            else:
                yield from respell(" ".join(self.words(language, int(rng.integers(2, 6))))).split()

    def _copybook(self) -> list[str]:
        """Letters by themselves, which have no word to tell them from digits and Latin ones."""
        shape = pick(["{0}{1}", "{0}{1}", "{0} {1}", "{0}"], self._rng)
        letters = (pick(KAZAKH, self._rng) for _ in range(12))
        return " ".join(shape.format(letter.upper(), letter) for letter in letters).split()

    def figure(self) -> str:
        """A number, a date or a code, perhaps of several words."""
        shape = pick(FIGURES.split(";"), self._rng)
        return re.sub("`.|www|kz|[9#~²DMYЖжZzwRU]", lambda match: self._filling(match[0]), shape)

    def _filling(self, mark: str) -> str:
        rng = self._rng
        if mark[0] == "`":
            return mark[1]
        whole = int(rng.integers(10 ** rng.integers(1, 5)))
        if mark == "~":
            amount = f"{whole * 10 ** rng.integers(4):,}".replace(",", pick([" ", " ", ""], rng))
            return amount + pick(["", ",00", f",{rng.integers(100):02}"], rng)
        if mark in "DMY":
            return f"{rng.integers(*{'D': (1, 32), 'M': (1, 13), 'Y': (1840, 2040)}[mark]):02}"
        if mark == "w":
            return self._invented("en")
        if mark in "RU":
            return pick((ROMAN if mark == "R" else UNITS).split(";"), rng)
        choices = {"9": digits, "Ж": KAZAKH.upper(), "Z": ascii_uppercase, "z": ascii_lowercase}
        choices |= {"²": SUPERSCRIPTS, "ж": LIST_LETTERS}
        return pick(choices[mark], rng) if mark in choices else str(whole) if mark == "#" else mark

    def firm(self, language: str) -> str:
        rng = self._rng
        name = " ".join(self.words(language, int(rng.integers(1, 3)))).strip('.,;:!?«»"').capitalize()
        return pick(FIRMS, rng) + pick([" «{}»", " «{}»", ' "{}"', " {}"], rng).format(name)

    def name(self, language: str) -> str:
        rng = self._rng
        surname = (self._invented(language)[:7] + pick(ENDINGS, rng) * (language != "en")).capitalize()
        initials = pick(["", " "], rng).join(f"{self._invented(language)[0].upper()}." for _ in range(2))
        return pick([f"{surname} {initials}", f"{initials} {surname}", surname], rng)
