"""What came of a training: whether its model is offered and, if not, why."""

from pathlib import Path

import msgspec

from htr_tf.document import Line, Polygon
from htr_tf.errors import message
from htr_tf.workspace.corrections.geometry import shape
from htr_tf.workspace.records import PageSummary
from htr_tf.workspace.store import Store
from htr_tf.workspace.stored_page import encoded

FORGETTING_ALLOWED = 0.02  # in CER, on other hands

_REPORT_FILE = "report.json"


class Score(msgspec.Struct):
    count: int
    old_cer: float
    new_cer: float


class Report(msgspec.Struct):
    """What we need of the trainer's report.json."""

    held_out: Score | None
    other_hands: Score | None  # None where this machine cannot draw the script
    cpu_minutes: float = 0.0
    steps: int = 0
    stopped_early: bool = False

    def objection(self, planned_steps: int) -> str | None:
        """Why the new model is not offered, if it is not, and what would help."""
        held_out, others = self.held_out, self.other_hands
        if not held_out:
            return message("too few lines were left to test it on; confirm more lines")
        if held_out.old_cer == 0:
            return message("the old model made no error on the test lines, so there was nothing to improve")
        if held_out.new_cer >= held_out.old_cer:
            if self.steps < planned_steps and not self.stopped_early:
                return message("the time ran out before it had learnt enough; give it more minutes")
            return message("it reads the test lines no better; confirm more lines, in one hand")
        if others and others.new_cer > others.old_cer + FORGETTING_ALLOWED:
            return message("it has forgotten too much of other hands; give it fewer minutes or more lines")
        return None


class Place(msgspec.Struct):
    """Of a line. It outlasts new readings, and holds no text that would outlast a deletion."""

    source: str  # the file's id and the page's number
    polygon: Polygon


class _PagesReport(msgspec.Struct):
    kept: bool
    reason: str
    lines_to_teach: list[Place]


class Outcome(msgspec.Struct):
    report: Report | None = None
    model: str | None = None  # its name, if it is offered
    failure: str | None = None  # why it did not finish
    objection: str | None = None  # why it finished and is not offered
    lines_to_teach: list[Place] = []


def judge_lines(trained: Path, planned_steps: int) -> Outcome:
    report = msgspec.json.decode((trained / _REPORT_FILE).read_bytes(), type=Report)
    return Outcome(report, objection=report.objection(planned_steps))


def judge_pages(trained: Path) -> Outcome:
    report = msgspec.json.decode((trained / _REPORT_FILE).read_bytes(), type=_PagesReport)
    return Outcome(objection=None if report.kept else report.reason, lines_to_teach=report.lines_to_teach)


def last_outcome(store: Store, folder_id: str) -> Outcome | None:
    content = store.last_training(folder_id)
    return msgspec.json.decode(content, type=Outcome) if content else None


def save_outcome(store: Store, folder_id: str, outcome: Outcome) -> None:
    store.change_folder(folder_id, training=encoded(outcome))


def lines_to_teach(store: Store, folder_id: str) -> list[tuple[PageSummary, Line]]:
    """The lines that now stand in the places which the last training named."""
    outcome = last_outcome(store, folder_id) or Outcome()
    pages = {f"{page.file.id}-{page.number}": page for page in store.pages(folder_id)}
    found: list[tuple[PageSummary, Line]] = []
    for place in outcome.lines_to_teach:
        if page := pages.get(Path(place.source).stem):
            area, lines = shape(place.polygon), store.sheet(page.file.id, page.number).page.lines
            shares = [shape(line.polygon).intersection(area).area for line in lines]
            if any(shares) and (pair := (page, lines[shares.index(max(shares))])) not in found:
                found.append(pair)
    return found
