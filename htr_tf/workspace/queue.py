"""Reads uploads outside the Streamlit script, which any click or reload would cut short."""

import logging
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from htr_tf.errors import HtrError
from htr_tf.reader import Reader
from htr_tf.workspace.store import StoredFile
from htr_tf.workspace.workspace import Workspace


@dataclass(eq=False)
class Job:
    name: str
    pages_done: int = 0
    page_count: int = 1
    cancelled: bool = False
    file: StoredFile | None = None
    error: str | None = None
    future: Future[None] = field(init=False)

    def advance(self, pages_done: int, page_count: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.pages_done, self.page_count = pages_done, page_count


class ReadingQueue:
    """One for each owner, so that a long book keeps nobody else waiting."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self._worker = ThreadPoolExecutor(max_workers=1)

    def submit(self, workspace: Workspace, name: str, content: bytes) -> None:
        job = Job(name)
        job.future = self._worker.submit(_read, job, workspace, content, workspace.reader())
        self.jobs.append(job)

    def take_finished(self) -> list[Job]:
        finished = [job for job in self.jobs if job.future.done()]
        self.jobs = [job for job in self.jobs if job not in finished]
        return finished

    def cancel(self) -> None:
        for job in self.jobs:
            job.cancelled = True


_queues: dict[str, ReadingQueue] = {}


def queue_of(workspace: Workspace) -> ReadingQueue:
    return _queues.setdefault(workspace.store.owner, ReadingQueue())


def cancel_all() -> None:
    for queue in list(_queues.values()):
        queue.cancel()


def _read(job: Job, workspace: Workspace, content: bytes, reader: Reader) -> None:
    try:
        job.advance(0, 1)
        job.file = workspace.read(job.name, content, reader, job.advance)
    except CancelledError:
        pass
    except HtrError as error:
        job.error = str(error)
    except Exception:
        logging.exception("reading failed")
        job.error = f"{job.name}: could not be read; the terminal that runs this page has the details"
