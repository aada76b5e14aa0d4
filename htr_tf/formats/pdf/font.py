"""A font for invisible text in any script: one glyph with no ink, and a map from codes to Unicode."""

import io
import zlib

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPointPen
from pikepdf import Dictionary, Name

from htr_tf.errors import LimitError

_NAME = "HtrBlank"
_EM, _WIDTH, _ASCENT, _DESCENT = 1000, 500, 800, -200
_MAX_CODE = 0xFFFF
_MAX_CMAP_BLOCK = 100


def compressed(pdf: pikepdf.Pdf, content: bytes, **entries: object) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(content), Filter=Name.FlateDecode, **entries)


class BlankFont:
    """Each character gets codes of its own, so text comes out in logical order, untouched by shaping.

    There is a code for each width that a character is needed in. Stretching the text instead would make
    pdf.js break a sloping line after every word.
    """

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._codes: dict[tuple[str, int], bytes] = {}
        self.dictionary = pdf.make_indirect(
            Dictionary(
                Type=Name.Font, Subtype=Name.Type0, BaseFont=Name(f"/{_NAME}"), Encoding=Name("/Identity-H")
            )
        )

    def code(self, text: str, width: float) -> bytes:
        """The code of a glyph that stands for this text and is so many font sizes wide."""
        glyph = (text, round(width * _EM))
        if glyph not in self._codes:
            if len(self._codes) == _MAX_CODE:
                raise LimitError(
                    f"too many different characters for a PDF (the limit is {_MAX_CODE:,} glyphs)"
                )
            self._codes[glyph] = (len(self._codes) + 1).to_bytes(2)
        return self._codes[glyph]

    def finish(self) -> None:
        """Complete the font's dictionary, once all text is encoded."""
        program = _font_program()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=self.dictionary.BaseFont,
            Flags=4,  # symbolic
            FontBBox=[0, _DESCENT, _WIDTH, _ASCENT],
            ItalicAngle=0,
            Ascent=_ASCENT,
            Descent=_DESCENT,
            CapHeight=_ASCENT,
            StemV=80,
            FontFile2=compressed(self._pdf, program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=self.dictionary.BaseFont,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self._pdf.make_indirect(descriptor),
            W=[1, [width for _, width in self._codes]],
            CIDToGIDMap=compressed(self._pdf, (1).to_bytes(2) * (len(self._codes) + 1)),
        )
        self.dictionary.DescendantFonts = [self._pdf.make_indirect(glyphs)]
        self.dictionary.ToUnicode = compressed(self._pdf, self._unicode_map())

    def _unicode_map(self) -> bytes:
        """A CMap, a small PostScript program that pikepdf has no writer for."""
        pairs = [
            f"<{code.hex()}> <{text.encode('utf-16-be').hex()}>" for (text, _), code in self._codes.items()
        ]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange",
            "<0000> <ffff>",
            "endcodespacerange",
        ]
        for start in range(0, len(pairs), _MAX_CMAP_BLOCK):
            block = pairs[start : start + _MAX_CMAP_BLOCK]
            lines += [f"{len(block)} beginbfchar", *block, "endbfchar"]
        lines += ["endcmap", "CMapName currentdict /CMap defineresource pop end end"]
        return "\n".join(lines).encode()


def _font_program() -> bytes:
    # Two lone points give the glyph a box to select, and nothing to draw when it is selected.
    pen = TTGlyphPointPen(None)
    for corner in ((0, _DESCENT), (_WIDTH, _ASCENT)):
        pen.beginPath()
        pen.addPoint(corner, "line")
        pen.endPath()
    names = [".notdef", "blank"]
    builder = FontBuilder(_EM, isTTF=True)
    builder.updateHead(created=0, modified=0)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (_WIDTH, 0)))
    builder.setupHorizontalHeader(ascent=_ASCENT, descent=_DESCENT)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()
