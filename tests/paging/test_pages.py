"""One bad page costs only itself, in this process and in workers."""

import io
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pikepdf
import psutil
import pytest
from PIL import Image

import htr_tf
from benchmarks.processes import wait_until
from htr_tf import InputError, LimitError, UsageError, formats
from htr_tf.paging.guarded import GuardedReader
from htr_tf.paging.workers import Stopped, Workers, start_ahead
from tests.pdfs import add_page, add_slow_page, book, content_of, saved, shown, with_damaged_page


@pytest.fixture(scope="module")
def words(word_images):
    return word_images[:3]


@pytest.mark.parametrize("damage", ["cut", "zeroed", "garbled", "too large"])
def test_a_damaged_page_of_a_pdf_leaves_a_named_gap(word_reader, words, damage):
    whole = word_reader.read(book(words, "PDF", quality=95))
    document = word_reader.read(with_damaged_page(words, 2, damage))
    assert document.pages[::2] == whole.pages[::2]
    assert list(document.failures) == [2]
    assert ("over the limit" if damage == "too large" else "damaged") in document.failures[2]
    assert f"[page 2 could not be read: {document.failures[2]}]" in document.text
    assert formats.load(document.export("json")) == document
    with pytest.raises(InputError, match="page 2: "):
        word_reader.read(with_damaged_page(words, 2, damage), pages=2)


@pytest.mark.parametrize("compression", ["tiff_adobe_deflate", "group4", "jpeg"])
def test_a_damaged_page_of_a_tiff_is_named(word_reader, words, compression):
    sheets = [word.convert("1") if compression == "group4" else word for word in words]
    content = bytearray(book(sheets, "TIFF", compression=compression))
    assert not any(page.warnings for page in word_reader.read(content).pages)
    with Image.open(io.BytesIO(content)) as tiff:
        tiff.seek(1)
        start, length = tiff.tag_v2[273][0], tiff.tag_v2[279][0]
    content[start + length // 3 : start + length] = bytes(length - length // 3)
    assert list(word_reader.read(content).failures) == [2]


@pytest.mark.parametrize(
    ("pages", "numbers"), [("1,3", [1, 3]), ("3, 2 - 9", [2, 3]), ("2-", [2, 3]), ([3], [3])]
)
def test_pages_can_be_chosen(word_reader, words, pages, numbers):
    whole = word_reader.read(book(words, "TIFF"))
    assert word_reader.read(book(words, "TIFF"), pages=pages).pages == [whole.pages[n - 1] for n in numbers]


@pytest.mark.parametrize("pages", ["0", "3-1", "", "one", "1 2", "-2", [], "4"])
def test_pages_that_make_no_sense_are_refused(word_reader, words, pages):
    with pytest.raises(InputError if pages == "4" else UsageError, match="page"):
        word_reader.read(book(words, "TIFF"), pages=pages)


def test_a_file_that_changes_meanwhile_is_reported_and_one_that_is_touched_is_not(
    word_reader, words, tmp_path
):
    path = tmp_path / "book.tif"
    path.write_bytes(book(words, "TIFF"))
    assert word_reader.read(path, lambda *_: os.utime(path)).text
    with pytest.raises(InputError, match=r"book\.tif: changed while"):
        word_reader.read(path, lambda *_: path.write_bytes(book(words[::-1], "TIFF")))


def test_a_page_past_the_time_limit_is_ended_and_the_next_is_read(word_reader):
    pdf = pikepdf.new()
    add_slow_page(pdf)
    add_page(pdf, shown("after", 70, 700))
    with Workers(seconds=3) as workers:
        document = GuardedReader(workers, word_reader.options).read(content_of(pdf), "slow.pdf")
    assert (document.failures, document.pages[1].text) == ({1: "over the time limit of 3 s a page"}, "after")


def test_work_is_ended_past_the_memory_limit_on_request_and_after_two_crashes():
    with Workers(memory=200_000_000) as workers:
        with pytest.raises(LimitError, match="memory limit of 200 MB"):
            workers.run(eval, "b'x' * 300_000_000, __import__('time').sleep(60)")
        with pytest.raises(InputError, match="crashed"):
            workers.run(os._exit, 1)
        pid, stop = workers.run(os.getpid), threading.Event()
        threading.Timer(0.1, stop.set).start()
        with pytest.raises(Stopped):
            workers.run(time.sleep, 60, stop=stop)
        assert not psutil.pid_exists(pid)
        pid = workers.run(os.getpid)
    assert not psutil.pid_exists(pid)


def test_a_worker_leaves_standard_input_to_the_null_device():
    with Workers() as workers:
        assert workers.run(os.read, 0, 1) == b""
        assert workers.run(os.path.samestat, workers.run(os.fstat, 0), Path(os.devnull).stat())


def test_a_worker_that_does_nothing_is_ended_and_a_busy_one_is_not():
    with Workers(idle_seconds=3) as workers:
        pid = workers.run(os.getpid)
        with pytest.raises(LimitError, match="did nothing for 3 s"):
            workers.run(time.sleep, 600, is_limited=False)
        assert not psutil.pid_exists(pid)
        workers.run(exec, "import time\nend = time.monotonic() + 4\nwhile time.monotonic() < end: pass", {})


@pytest.mark.parametrize(
    ("work", "limit"), [("while True: pass", "time"), ("kept = b'x' * 300_000_000; time.sleep(60)", "memory")]
)
def test_a_program_that_a_worker_starts_counts_towards_its_limits_and_ends_with_it(work, limit, tmp_path):
    script = f"import os, sys, time\nprint(os.getpid(), file=open(sys.argv[1], 'w'), flush=True)\n{work}"
    with Workers(seconds=1 if limit == "time" else 60, memory=200_000_000) as workers:
        with pytest.raises(LimitError, match=f"{limit} limit"):
            workers.run(subprocess.call, [sys.executable, "-c", script, tmp_path / "pid"])
        with suppress(psutil.NoSuchProcess):
            program = psutil.Process(int((tmp_path / "pid").read_text()))
            wait_until(lambda: program.status() == psutil.STATUS_ZOMBIE)


def test_many_inputs_come_in_order_and_a_bad_one_is_a_failed_page(word_reader, words, tmp_path):
    for name, word in zip(("p2.png", "p10.png"), words, strict=False):
        word.save(tmp_path / name)
    good = [tmp_path / "p2.png", tmp_path / "p10.png", book(words, "TIFF"), words[2], np.asarray(words[0])]
    *documents, missing, wrong = word_reader.read_many([tmp_path, *good[2:], "gone.png", None], workers=2)
    assert documents == [word_reader.read(source) for source in good]
    assert (missing.source, missing.failures) == ("gone.png", {1: "no such file or directory"})
    assert "expected a path" in wrong.failures[1]
    with pytest.raises(InputError, match="read_many"):
        word_reader.read(good)


def test_crops_may_be_anything_that_is_read(word_reader, words, tmp_path):
    words[0].save(tmp_path / "a.png")
    pixels = np.asarray(words[0])
    kinds = [tmp_path / "a.png", str(tmp_path / "a.png"), saved(words[0], "PNG"), words[0], pixels / 255]
    expected = word_reader.read_crops([pixels])
    assert word_reader.read_crops(kinds) == word_reader.read_crops([pixels] * len(kinds))
    assert all(word_reader.read_crops(one) == expected for one in [*kinds, pixels, pixels[None]])
    for wrong, cause in [([book(words, "TIFF")], "3 pages"), ([3], "expected a path"), (None, "expected")]:
        with pytest.raises(InputError, match=cause):
            word_reader.read_crops(wrong)


def test_a_document_shows_itself_briefly_and_its_text_stays_text(word_reader, words):
    document = word_reader.read(with_damaged_page(words, 2))
    assert repr(document) == "<Document 'image': 3 pages, 1 failed, 2 words, model 'kazakh'>"
    assert len(repr(document.pages)) < 250
    document.source = document.pages[0].lines[0].text = "<script>"
    html = document._repr_html_()
    assert (html.count("data:image/jpeg"), "<script>" in html, "damaged" in html) == (2, False, True)
    assert "<img" not in formats.load(document.export("json"))._repr_html_()


def test_a_change_to_the_reading_code_changes_the_fingerprint(tmp_path):
    shutil.copytree(Path(htr_tf.__file__).parent, tmp_path / "htr_tf", ignore=shutil.ignore_patterns("*.pyc"))

    def after_changing(name):
        with (tmp_path / "htr_tf" / name).open("a") as file:
            file.write("\nCHANGED = True\n")
        script = "from htr_tf.system.fingerprints import with_code; print(with_code(''))"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    assert after_changing("cli/read.py") == after_changing("ui/views.py") != after_changing("pipeline.py")


def test_the_first_call_gets_the_process_that_was_started_ahead():
    start_ahead("wave")
    with Workers() as first, Workers() as second:
        loaded = "'wave' in __import__('sys').modules"
        assert (first.run(eval, loaded), second.run(eval, loaded)) == (True, False)


def test_a_module_that_cannot_be_loaded_ahead_costs_no_call():
    start_ahead("no_such_module")
    with Workers() as workers:
        assert workers.run(abs, -1) == 1


def test_a_process_that_was_started_for_later_ends_with_the_others():
    before = psutil.Process().children()
    with Workers(2) as workers:
        workers.start_another("wave")
        assert len(started := set(psutil.Process().children()) - set(before)) == 1
    assert not any(process.is_running() for process in started)
