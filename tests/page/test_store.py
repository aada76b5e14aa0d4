import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as some

from htr_tf.errors import OutputError
from htr_tf.workspace.store import DATABASE_FILE, NotStoredError, Store

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")

PRELUDE = """
import json, os, signal, sys
from pathlib import Path
from htr_tf.document import Document
from htr_tf.errors import OutputError
from htr_tf.workspace.store import Store
store = Store(Path(sys.argv[1]))
file = store.pages()[0].file
book = Document("book.pdf", "kazakh", store.document(file.id).pages * 3000)  # outgrows SQLite's cache

def failure(action):
    try:
        action()
    except OutputError as error:
        return str(error)

def retype(text):
    with store.editing(file.id, 1) as sheet:
        sheet.set_text("l1", text)
"""


def start(folder, code, before=()):
    command = [*before, sys.executable, "-c", PRELUDE + code, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def assert_whole(folder):
    """Every row has its file and every file its row, in a sound database."""
    store = Store(folder)
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert set(folder.glob("uploads/*")) == {store.upload_path(page.file) for page in store.pages()}
    return [page.text for page in store.pages()]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "Құжат 1")


def test_readings_are_keyed_by_content_and_reader(store, keep, make_page):
    first = keep(store, "one", content=b"same")
    assert keep(store, "ignored", name="copy.png", content=b"same") == first
    second = keep(store, "two", content=b"same", reading="second")
    assert (second.id, store.document(first.id).text) == (first.id, "two")
    assert store.earlier_reading(first, "first") == [make_page("one")]
    assert store.earlier_reading(first, "third") is None
    assert store.file_with(b"other") is None


def test_corrections_survive_a_restart_and_a_new_reading(store, keep):
    file = keep(store, "a b", "c d")
    with store.editing(file.id, 1) as sheet:
        sheet.set_text("l2", "right")
    keep(Store(store.folder), "e | f", "g | h", reading="second")
    assert Store(store.folder).document(file.id).text == "e\nf\nright"


def test_an_owner_reaches_nothing_of_another(store, keep):
    file = keep(store, "secret")
    store.set_setting("choice", "mine")
    other = Store(store.folder, "visitor")
    assert (other.pages(), other.file_with(b"page.png"), other.setting("choice", str)) == ([], None, None)
    for attempt in (
        lambda: other.file(file.id),
        lambda: other.sheet(file.id, 1),
        lambda: other.document(file.id),
        lambda: other.earlier_reading(file, "first"),
        lambda: other.save_drawn(file, 1, b""),
        lambda: other.delete(file.id),
    ):
        with pytest.raises(NotStoredError):
            attempt()
    other.delete(keep(other, "the same file").id)
    assert store.upload_path(file).read_bytes() == b"page.png"


def test_deleting_leaves_no_file_and_no_text(store, keep):
    keep(store, "stays", name="other.png")
    file = keep(store, "private-reading " * 300, name="private-name.png")
    store.save_drawn(file, 1, b"private-picture")
    for text in ("private-draft", "private-correction"):
        with store.editing(file.id, 1) as sheet:
            sheet.set_text("l1", text)
    store.delete(file.id)
    assert assert_whole(store.folder) == ["stays"]
    assert not [
        path for path in store.folder.rglob("*") if path.is_file() and b"private-" in path.read_bytes()
    ]


@given(name=some.text(min_size=1) | some.sampled_from(["../../x.png", "a'; DROP TABLE files;--", "CON.JPG"]))
def test_any_name_is_kept_as_text_and_never_becomes_a_path(tmp_path_factory, keep, name):
    store = Store(tmp_path_factory.getbasetemp() / "names")
    file = keep(store, "a", name=name)
    assert store.file(file.id).name == name
    assert store.upload_path(file).resolve(strict=True).parent == (store.folder / "uploads").resolve()


def test_a_newer_or_damaged_store_is_refused_and_left_alone(store):
    path = store.folder / DATABASE_FILE
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, message in [(path.read_bytes(), "version 2 is newer"), (b"junk" * 500, "not a database")]:
        path.write_bytes(content)
        with pytest.raises(OutputError, match=message):
            Store(store.folder)
        assert path.read_bytes() == content


@posix_only
def test_a_kill_in_mid_write_loses_only_that_write(store, keep):
    keep(store, "a b c d e f")
    size = (store.folder / DATABASE_FILE).stat().st_size
    # The system itself ends the process, at the moment that the database grows past the limit.
    code = """
import resource
retype("kept")
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
store.add(b"book", "first", book)
"""
    with start(store.folder, code) as process:
        assert process.wait() == -signal.SIGXFSZ
    assert (store.folder / DATABASE_FILE).stat().st_size > size
    assert (store.folder / f"{DATABASE_FILE}-journal").exists()
    assert assert_whole(store.folder) == ["kept"]


@posix_only
def test_a_kill_between_the_rows_and_the_file_loses_nothing(store, keep):
    keep(store, "a")
    code = """
sys.addaudithook(lambda event, _: event == "os.rename" and os.kill(os.getpid(), signal.SIGKILL))
store.add(b"second", "first", store.document(file.id))
"""
    with start(store.folder, code) as process:
        assert process.wait() == -signal.SIGKILL
    assert assert_whole(store.folder) == ["a", "a"]


def test_two_processes_lose_none_of_each_other_s_writes(store, keep):
    file = keep(store, "x")
    code = """
print(flush=True)
input()
for turn in range(25):
    store.add(bytes([turn]), "first", store.document(file.id))
    with store.editing(file.id, 1) as sheet:
        sheet.set_text("l1", sheet.page.text + "x")
"""
    with start(store.folder, code) as one, start(store.folder, code) as two:
        for process in (one, two):
            process.stdout.readline()
        for process in (one, two):
            print(file=process.stdin, flush=True)
        assert (one.wait(), two.wait()) == (0, 0)
    assert store.document(file.id).text == "x" * 51
    assert len(assert_whole(store.folder)) == 26


@posix_only
def test_writes_that_do_not_fit_fail_clearly_and_work_again_later(store, keep):
    keep(store, "a")
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
actions = [
    lambda: store.add(bytes(200_000), "first", store.document(file.id)),
    lambda: store.add(b"book", "first", book),
    lambda: store.save_drawn(file, 1, bytes(200_000)),
    lambda: retype("long " * 50_000),
]
print(json.dumps([failure(action) for action in actions]))
assert [page.text for page in store.pages()] == ["a"]
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
retype("kept")
"""
    with start(store.folder, code) as process:
        messages = json.load(process.stdout)
    assert [message.startswith("cannot use the store in") for message in messages] == [True] * 4
    assert assert_whole(store.folder) == ["kept"]
    assert not list(store.folder.glob("processed/*/*"))


def test_a_full_disk_loses_nothing_and_deleting_makes_room(store, keep, tmp_path):
    """On a real file system of one megabyte, which only the child process sees."""
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && cp -r "$1"/. "$0" && shift && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk, store.folder]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces, to mount a small file system")
    keep(store, "large", name="large.png", content=bytes(200_000))
    keep(store, "a")
    code = """
try:
    (store.folder / "filler").write_bytes(bytes(2_000_000))
except OSError:
    pass
messages = [failure(lambda: retype("lost")), failure(lambda: store.add(b"book", "first", book))]
texts = [page.text for page in Store(store.folder).pages()]
store.delete(store.pages()[1].file.id)
retype("kept")
print(json.dumps([messages, texts, [page.text for page in store.pages()]]))
"""
    with start(disk, code, before=mounted) as process:
        messages, while_full, afterwards = json.load(process.stdout)
    assert all("disk is full" in message or "No space left" in message for message in messages)
    assert (while_full, afterwards) == (["a", "large"], ["kept"])
