"""One run of `htr-tf read`, from its inputs to standard output or a folder."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from htr_tf.batch.jobs import Files, Job, Outcome, Recipe, perform
from htr_tf.batch.outputs import FolderError, OutputFolder
from htr_tf.batch.planning import list_jobs, pending_jobs
from htr_tf.cli.tally import Tally
from htr_tf.cli.terminal import printable, say, write_result
from htr_tf.errors import HtrError, InputError, OutputError, UsageError
from htr_tf.recognition.hmm.templates import template_font

Outcomes = Iterator[tuple[Job, Outcome]]


class Run:
    def __init__(
        self,
        inputs: list[Path],
        several: bool,
        recipe: Recipe,
        segmentation: str | None,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        self._inputs = list(dict.fromkeys(inputs))
        self._several = several
        self._segmentation = segmentation
        self._workers = workers
        self._scheduler = scheduler
        self._reader = recipe.reader()
        self._recipe = replace(recipe, fingerprint=self._reader.fingerprint)
        if recipe.templates:  # a missing font is named once, before anything is read
            template_font("".join(self._reader.model.manifest.alphabet))
        self._tally = Tally(list_jobs(self._inputs) if several else None)

    def to(self, output: Path | None) -> int:
        """Returns the exit status."""
        with self._tally:
            if output is None:
                self._to_standard_output()
            else:
                self._to_folder(output)
        return self._tally.exit_status

    def _jobs(self) -> Iterator[Job]:
        return list_jobs(self._inputs, self._segmentation, self._report_empty)

    def _report_empty(self, folder: Path) -> None:
        self._tally.fail(InputError(f"{folder}: holds no images or PDFs"))

    def _run(self, jobs: Iterator[Job]) -> Outcomes:
        if self._scheduler:
            from htr_tf.batch.cluster import run_on_cluster

            return run_on_cluster(jobs, self._recipe, self._scheduler, say)
        if self._several:
            from htr_tf.batch.workers import default_worker_count, run_on_workers

            return run_on_workers(jobs, self._recipe, self._workers or default_worker_count())
        return ((job, perform(job, self._recipe, self._reader, self._tally.show_pages)) for job in jobs)

    def _to_folder(self, folder: Path) -> None:
        with OutputFolder(folder, self._inputs) as output:
            for job, outcome in self._run(pending_jobs(self._jobs(), self._recipe, output, self._tally.skip)):
                if isinstance(outcome, HtrError):
                    self._tally.fail(outcome)
                    continue
                try:
                    for kind, files in outcome.items():
                        output.write(
                            job.stem, kind, files, job.stamp, [job.source, *(job.segmentation or ())]
                        )
                except FolderError:
                    raise
                except OutputError as error:
                    self._tally.fail(OutputError(f"{job.source}: {error}"))
                else:
                    self._tally.succeed()

    def _to_standard_output(self) -> None:
        for job, outcome in _in_order(self._run, self._jobs()):
            if isinstance(outcome, HtrError):
                self._tally.fail(outcome)
            else:
                write_result(self._printed(job, outcome), self._recipe.format)
                self._tally.succeed()

    def _printed(self, job: Job, files: Files) -> bytes:
        format = self._recipe.format
        content, *more = files[format].values()
        if more:
            raise UsageError(f"{job.source}: has several pages and {format} holds one: give --output DIR")
        if not self._several:
            return content
        if format == "json":  # `source` is only the file's name
            line = json.dumps({"path": str(job.source)} | json.loads(content), ensure_ascii=False) + "\n"
            return line.encode(errors="backslashreplace")
        heading = "\n" * bool(self._tally.read) + f"==> {printable(str(job.source))} <==\n"
        return heading.encode(errors="backslashreplace") + content


def _in_order(run: Callable[[Iterator[Job]], Outcomes], jobs: Iterator[Job]) -> Outcomes:
    given: deque[Job] = deque()

    def noted(job: Job) -> Job:
        given.append(job)
        return job

    early: dict[int, Outcome] = {}
    for job, outcome in run(map(noted, jobs)):
        early[id(job)] = outcome
        while given and id(given[0]) in early:
            due = given.popleft()
            yield due, early.pop(id(due))
