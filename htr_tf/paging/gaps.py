"""A page that fails leaves a gap, and the document goes on."""

from collections.abc import Sequence
from pathlib import Path

from htr_tf.document import FAILED, Document, Page, PageWarning
from htr_tf.errors import InputError, blamed, cause_of, message

Outcome = Page | InputError


def gap(error: InputError, number: int | None = None) -> Page:
    return Page(1, 1, number=number, warnings=[PageWarning(FAILED, cause_of(error))])


def document_of(label: str, model: str, outcomes: dict[int, Outcome], origin: Path | bytes) -> Document:
    """From each page's outcome by its number. Raises if none could be read."""
    errors = [outcome for outcome in outcomes.values() if isinstance(outcome, InputError)]
    if len(errors) == len(outcomes):
        raise errors[0]
    pages = [gap(each, number) if isinstance(each, InputError) else each for number, each in outcomes.items()]
    document = Document(Path(label).name, model, pages, origin)
    document.model = document.main_model
    return document


def lines_by_page(label: str, count: int, numbers: list[int], pages: Sequence[Page]) -> dict[int, Page]:
    """A segmentation's page for each of these numbers. It may be of the whole file, or of just those."""
    own = {page.number: page for page in pages}
    if len(pages) == count:
        return {number: pages[number - 1] for number in numbers}
    if own.keys() >= set(numbers):
        return {number: own[number] for number in numbers}
    cause = message("has {count} pages, but its segmentation has {other}", count=count, other=len(pages))
    raise blamed(InputError(cause), label)
