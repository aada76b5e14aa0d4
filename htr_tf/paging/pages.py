"""From one page of a file to a Page."""

from collections.abc import Callable
from dataclasses import replace

from htr_tf.document import LOOSE_LINE, Page
from htr_tf.errors import InputError, blamed, message
from htr_tf.formats.zones import ZoneFilter
from htr_tf.images import PageImages
from htr_tf.options import ReadingOptions
from htr_tf.paging.gaps import Outcome
from htr_tf.pipeline import Pipeline


def read_page(
    pipeline: Pipeline,
    options: ReadingOptions,
    images: PageImages,
    number: int,
    lines: Page | None = None,
    on_decoded: Callable[[], None] = lambda: None,
) -> Outcome:
    """What is wrong with the page is returned. With `lines`, those are read afresh."""
    place = number if len(images) > 1 else None
    if lines and lines.failure:
        return blamed(InputError(message("its segmentation has a gap here")), images.label, place)
    try:
        content = images.content(number - 1)
    except InputError as error:
        return error
    on_decoded()
    if lines:
        kept = [warning for warning in lines.warnings if warning.kind == LOOSE_LINE]
        page = pipeline.read_lines(content.shown, replace(lines, warnings=kept))
    elif content.picture is None:
        page = Page(content.shown.shape[1], content.shown.shape[0])
    else:
        page = pipeline.read_page(content.picture, number)
    if not lines and (content.typed or content.entries):
        from htr_tf.paging.typed import with_typed_text

        page = ZoneFilter(options.regions).applied(with_typed_text(page, content, number))
    return replace(page, number=place, warnings=content.warnings + page.warnings)
