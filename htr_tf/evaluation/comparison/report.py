"""A comparison as data and as one self-contained HTML page."""

import base64
import io
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from htr_tf.corpora import Sample
from htr_tf.errors import OutputError
from htr_tf.evaluation.comparison.analysis import LetterErrors, aligned
from htr_tf.evaluation.comparison.running import Run

CONFUSIONS_SHOWN = 15
CROPS_SHOWN, PAGES_SHOWN = 200, 20
_GENERATOR = "htr-tf compare"


def comparison_summary(run: Run) -> dict[str, Any]:
    truths, first = [sample.text for sample in run.samples], run.results[0]
    systems = []
    for result in run.results:
        errors = LetterErrors(truths, result.readings)
        difference = result.rates.characters - first.rates.characters
        letter_difference = result.letter_rates.characters - first.letter_rates.characters
        system = {"name": result.name, **result.summary(), "unanswered": result.unanswered}
        for figures, tally in ((system, difference), (system["letters_only"], letter_difference)):
            figures.update(cer_difference=tally.rate, cer_difference_interval=tally.interval())
        system["confusions"] = [
            {"truth": truth, "reading": reading, "count": count}
            for (truth, reading), count in errors.confusions.most_common(CONFUSIONS_SHOWN)
        ]
        system["recall"] = errors.recall()
        systems.append(system)
    letter_counts = {letter: errors.counts[letter] for letter in systems[0]["recall"]}
    return {**run.summary(), "letter_counts": letter_counts, "systems": systems}


def check_destination(path: Path) -> None:
    """Only an earlier report may be replaced."""
    if not path.absolute().parent.is_dir():
        raise OutputError(f"{path}: its folder does not exist")
    try:
        with path.open("rb") as existing:
            is_ours = f'<meta name="generator" content="{_GENERATOR}">'.encode() in existing.read(512)
    except FileNotFoundError:
        return
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from error
    if not is_ours:
        raise OutputError(f"{path}: exists and is not a report of ours; choose another --output")


def write_report(run: Run, summary: dict[str, Any], path: Path) -> None:
    wrong = run.worst(len(run.samples))
    differences = [
        {
            "name": run.samples[index].name,
            "picture": _thumbnail(run, run.samples[index]),
            "rows": [
                (
                    result.name,
                    result.rates.characters.errors[index],
                    aligned(run.samples[index].text, result.readings[index]),
                )
                for result in run.results
            ],
        }
        for index in wrong[: PAGES_SHOWN if run.unit == "page" else CROPS_SHOWN]
    ]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    page = template.render(summary, generator=_GENERATOR, differences=differences, wrong_count=len(wrong))
    check_destination(path)
    try:
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from error


def _thumbnail(run: Run, sample: Sample) -> str:
    image, jpeg = Image.fromarray(run.corpus.image(sample)), io.BytesIO()
    image.thumbnail((900, 900 if run.unit == "page" else 64))
    image.save(jpeg, "JPEG", quality=70)
    return base64.b64encode(jpeg.getvalue()).decode()
