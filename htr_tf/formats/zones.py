"""SegmOnto's zones, and what other tools call them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from htr_tf.document import Page
from htr_tf.errors import UsageError

ZONES = (
    "MainZone",
    "MarginTextZone",
    "NumberingZone",
    "RunningTitleZone",
    "GraphicZone",
    "TitlePageZone",
    "StampZone",
    "TableZone",
    "DropCapitalZone",
    "QuireMarksZone",
    "SealZone",
    "MusicZone",
    "DamageZone",
    "DigitizationArtefactZone",
    "CustomZone",
)

# PAGE's kinds of text and of region, and ALTO's block types.
_OTHER_NAMES = {
    "": "MainZone",
    "text": "MainZone",
    "default": "MainZone",
    "container": "MainZone",
    "paragraph": "MainZone",
    "heading": "MainZone:heading",
    "caption": "GraphicZone:caption",
    "toc-entry": "MainZone:entry",
    "list-label": "MainZone:list",
    "header": "RunningTitleZone",
    "footer": "RunningTitleZone:footer",
    "page-number": "NumberingZone",
    "drop-capital": "DropCapitalZone",
    "signature-mark": "QuireMarksZone:signature",
    "catch-word": "QuireMarksZone:catchwords",
    "marginalia": "MarginTextZone",
    "footnote": "MarginTextZone:note",
    "footnote-continued": "MarginTextZone:note",
    "endnote": "MarginTextZone:note",
    "image": "GraphicZone",
    "illustration": "GraphicZone",
    "linedrawing": "GraphicZone",
    "chart": "GraphicZone",
    "map": "GraphicZone",
    "custom": "CustomZone",
} | {zone.removesuffix("Zone").lower(): zone for zone in ZONES}

_LINES = {
    kind.lower(): f"{kind}Line"
    for kind in ("Default", "Heading", "Interlinear", "DropCapital", "Music", "Custom")
}

_LABEL = re.compile(r"([^:#]*)(.*)", re.DOTALL)
_PARTS = re.compile(r"([^:#]+)(?::([^#]+))?(?:#(.+))?")


def zone(label: str) -> str:
    """A label as SegmOnto's Type[:subtype][#number]; one that is unknown becomes a subtype of CustomZone."""
    kind, rest = _LABEL.findall(label.strip())[0]
    if kind.endswith("Zone"):  # also those of older and newer vocabularies
        return kind + rest
    known = _OTHER_NAMES.get(kind.lower())
    if known is None:
        return f"CustomZone:{kind}{rest}"
    return (known.partition(":")[0] if rest.startswith(":") else known) + rest


def segmonto_zone(label: str) -> str:
    """As `zone`, in today's vocabulary only."""
    known = zone(label).replace("DecorationZone", "GraphicZone")
    return known if known.startswith(tuple(ZONES)) else f"CustomZone:{known}"


def segmonto_line(label: str) -> str:
    kind, rest = _LABEL.findall(label.strip())[0]
    known = _LINES.get(kind.lower().removesuffix("line") or "default")
    return known + rest if known else f"CustomLine:{kind}{rest}"


class ZoneFilter:
    """Keeps regions of the types asked for, or all if none is. MainZone also means MainZone:column#1."""

    def __init__(self, types: str | Iterable[str] = ()) -> None:
        self.wanted = sorted({_asked_for(name) for name in ([types] if isinstance(types, str) else types)})

    def applied(self, page: Page) -> Page:
        return replace(page, regions=[region for region in page.regions if self._passes(region.type)])

    def _passes(self, zone_type: str) -> bool:
        parts = _parts(zone_type)
        return not self.wanted or any(
            all(part in ("", own) for part, own in zip(wanted, parts, strict=True)) for wanted in self.wanted
        )


def _asked_for(name: str) -> tuple[str, ...]:
    parts = _parts(name)
    if parts[0] not in map(str.lower, ZONES):
        raise UsageError(f"unknown region type {name!r}: choose from {', '.join(ZONES)}")
    return parts


def _parts(zone_type: str) -> tuple[str, ...]:
    """Type, subtype and number."""
    match = _PARTS.fullmatch(zone_type.lower())
    return match.groups("") if match else ("", "", "")
