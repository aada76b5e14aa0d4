"""Runs whose processes are killed end with the results of an undisturbed one."""

import os
import signal
from contextlib import suppress

import pikepdf
import psutil
import pytest

from benchmarks.processes import running, running_cluster, wait_until
from htr_tf import Reader
from tests.pdfs import add_slow_page, book, content_of

OPTIONS = ("--unit", "line", "--format", "json")


@pytest.fixture(scope="module")
def collection(tmp_path_factory, word_images):
    """A folder, and the results that it should give."""
    folder = tmp_path_factory.mktemp("collection")
    reader, expected = Reader(unit="line"), {}
    for index, image in enumerate(word_images[:25] * 2):
        image.save(folder / f"{index}.png")
        expected[f"{index}.json"] = reader.read(folder / f"{index}.png").export("json")
    (folder / "7 cut.png").write_bytes((folder / "0.png").read_bytes()[:200])
    return folder, expected


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def workers_of(run):
    return psutil.Process(run.pid).children()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_run_leaves_no_workers_and_a_killed_worker_loses_nothing(collection, tmp_path):
    folder, expected = collection
    arguments = ("read", folder, "--output", tmp_path, "--workers", 2, *OPTIONS)
    with running(*arguments) as run:
        wait_until(lambda: len(results(tmp_path)) >= 3)
        orphans = workers_of(run)
    wait_until(lambda: all(map(has_ended, orphans)))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.json")}
    assert len(orphans) == 2
    assert results(tmp_path).items() <= expected.items()

    with running(*arguments) as run:
        wait_until(lambda: workers_of(run))
        workers_of(run)[0].kill()
        messages = run.communicate(timeout=120)[1]
    assert results(tmp_path) == expected
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert (run.returncode, messages.count("7 cut.png")) == (1, 1)
    assert messages.endswith("unchanged, 1 failed\n")


def test_a_killed_book_carries_on_at_its_page_on_every_worker(word_images, tmp_path):
    path, out = tmp_path / "book.pdf", tmp_path / "out"
    path.write_bytes(book(word_images[:20] * 3, "PDF"))
    arguments = ("read", path, "--output", out, "--workers", 2, *OPTIONS)

    def saved_pages():
        return list(out.glob(".htr-tf.pages/*/*/[0-9]*"))

    with running(*arguments) as run:
        wait_until(lambda: len(saved_pages()) >= 3)
        assert len(workers_of(run)) == 2
    assert not results(out)
    expected = Reader(unit="line").read(path)
    # A mark shows that a saved page is taken, and not read again.
    marked = saved_pages()[0]
    marked.write_bytes(marked.read_bytes().replace(b"kazakh", b"marked"))
    expected.pages[int(marked.name) - 1].model = "marked"
    with running(*arguments) as run:
        assert run.wait(120) == 0
    assert results(out) == {"book.json": expected.export("json")}
    assert not (out / ".htr-tf.pages").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_a_page_that_never_would(tmp_path):
    add_slow_page(pdf := pikepdf.new())
    (tmp_path / "slow.pdf").write_bytes(content_of(pdf))
    with running("read", tmp_path / "slow.pdf") as run:
        wait_until(lambda: any(worker.cpu_times().user > 1.5 for worker in workers_of(run)))
        workers = workers_of(run)
        run.send_signal(signal.SIGINT)
        messages = run.communicate(timeout=15)[1]
    assert (run.returncode, "Traceback" in messages) == (130, False)
    wait_until(lambda: all(map(has_ended, workers)))


def test_a_cluster_survives_the_loss_of_a_worker(collection, tmp_path):
    folder, expected = collection
    with running_cluster() as cluster:
        with running(
            "read", folder, "-o", tmp_path, "--scheduler", cluster.scheduler_address, *OPTIONS
        ) as run:
            wait_until(lambda: len(results(tmp_path)) >= 3)
            psutil.Process(cluster.workers[0].pid).kill()
            messages = run.communicate(timeout=120)[1]
        most_in_flight, tasks = 0, set()
        for transition in list(cluster.scheduler.transition_log):
            if transition.finish in ("waiting", "memory"):
                (tasks.add if transition.finish == "waiting" else tasks.discard)(transition.key)
            most_in_flight = max(most_in_flight, len(tasks))
    assert results(tmp_path) == expected
    assert (run.returncode, messages.count("7 cut.png")) == (1, 1)
    assert 0 < most_in_flight <= 10  # four at once, and those that the lost worker held


def test_a_malformed_scheduler_address_is_wrong_usage(collection):
    with running("read", collection[0], "--scheduler", "bogus://nonsense") as run:
        messages = run.communicate(timeout=120)[1]
    assert (run.returncode, len(messages.splitlines())) == (2, 1)
