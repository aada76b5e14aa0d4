"""Several PDFs as one, with a bookmark for each, and with their own bookmarks, links, fields and layers."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, OutlineItem

_MAX_DEPTH = 40  # of fields in fields


def join(parts: Sequence[tuple[str, pikepdf.Pdf, list[int]]]) -> pikepdf.Pdf:
    """Each part has a title, and the indices of the pages to take."""
    pdf = pikepdf.new()
    with pdf.open_outline() as outline:
        for title, source, indices in parts:
            first, originals = len(pdf.pages), list(source.pages)
            with warnings.catch_warnings(action="ignore"):  # of the links and fields that we see to below
                pdf.pages.extend([originals[index] for index in indices])
            copies = {
                originals[index].obj.objgen: pdf.pages[first + n].obj for n, index in enumerate(indices)
            }
            places = _Places(source, copies)
            for index in indices:
                places.relink(originals[index].obj)
            outline.root.append(OutlineItem(title, first))
            outline.root[-1].children = list(places.bookmarks(source.open_outline().root))
            outline.root[-1].is_closed = True
            _take_fields(pdf, source, list(copies.values()))
            _take_layers(pdf, source)
    pdf.Root.PageMode = Name.UseOutlines
    return pdf


class _Places:
    """Where a part's destinations lie in the whole. Their names would clash, so they are spelt out."""

    def __init__(self, source: pikepdf.Pdf, copies: dict[tuple[int, int], Any]) -> None:
        self._copies = copies
        self._named: dict[str, Any] = dict(source.Root.get(Name.Dests, {}).items())
        if (tree := source.Root.get(Name.Names, Dictionary()).get(Name.Dests)) is not None:
            self._named |= dict(pikepdf.NameTree(source.make_indirect(tree)).items())

    def relink(self, page: Any) -> None:
        for old, new in zip(_annotations(page), _annotations(self._copies[page.objgen]), strict=True):
            if (place := self._find(old.get(Name.Dest), old.get(Name.A))) is not None:
                new.Dest = place
                if Name.A in new:
                    del new.A

    def bookmarks(self, items: list[OutlineItem]) -> Iterator[OutlineItem]:
        for item in items:
            place, children = self._find(item.destination, item.action), list(self.bookmarks(item.children))
            if place is not None or children:
                copy = OutlineItem(item.title, children[0].destination if place is None else place)
                copy.children = children
                yield copy

    def _find(self, place: Any, action: Any) -> Array | None:
        if place is None and isinstance(action, Dictionary) and action.get(Name.S) == Name.GoTo:
            place = action.get(Name.D)
        if isinstance(place, pikepdf.String | Name):
            place = self._named.get(str(place))
        if isinstance(place, Dictionary):
            place = place.get(Name.D)
        if not isinstance(place, Array) or not len(place) or not isinstance(place[0], Dictionary):
            return None
        page, *view = list(place)
        return Array([self._copies[page.objgen], *view]) if page.objgen in self._copies else None


def _annotations(page: Any) -> list[Any]:
    return [each for each in page.get(Name.Annots, []) if isinstance(each, Dictionary)]


def _take_fields(pdf: pikepdf.Pdf, source: pikepdf.Pdf, pages: list[Any]) -> None:
    fields = {}
    for field in (
        each for page in pages for each in _annotations(page) if each.get(Name.Subtype) == Name.Widget
    ):
        for _ in range(_MAX_DEPTH):
            field = field.get(Name.Parent, field)
        fields[field.objgen] = field
    if not fields or Name.AcroForm not in source.Root:
        return
    own: Any = pdf.copy_foreign(source.make_indirect(source.Root.AcroForm))
    if Name.AcroForm not in pdf.Root:
        pdf.Root.AcroForm = Dictionary({key: own[key] for key in ("/DR", "/DA") if key in own})
        pdf.Root.AcroForm.Fields = Array()
    form: Any = pdf.Root.AcroForm
    form.NeedAppearances = bool(form.get(Name.NeedAppearances) or own.get(Name.NeedAppearances))
    taken = {str(field.get(Name.T)) for field in form.Fields}
    for field in fields.values():
        if (name := str(field.get(Name.T))) in taken:  # fields of one name would share one value
            field.T = f"{name} ({len(form.Fields)})"
        form.Fields.append(field)


def _take_layers(pdf: pikepdf.Pdf, source: pikepdf.Pdf) -> None:
    """Viewers would show a hidden layer that the whole does not list."""
    if Name.OCProperties in source.Root:
        own: Any = pdf.copy_foreign(source.make_indirect(source.Root.OCProperties))
        if Name.OCProperties not in pdf.Root:
            pdf.Root.OCProperties = Dictionary(OCGs=[], D=Dictionary(OFF=[], Order=[]))
        layers: Any = pdf.Root.OCProperties
        layers.OCGs.extend(own.get(Name.OCGs, []))
        for key in ("/OFF", "/Order"):
            layers.D[key].extend(own.get(Name.D, {}).get(key, []))
