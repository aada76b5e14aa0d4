"""Stores of format 1, as the first release wrote them."""

import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest
from playwright.sync_api import expect

from htr_tf import Page, formats
from htr_tf.models import AUTO
from htr_tf.workspace.exports import document
from htr_tf.workspace.readers import options_of
from htr_tf.workspace.retraining.outcomes import last_outcome
from htr_tf.workspace.store import DATABASE_FILE, Store
from tests.app.steps import follow, rows_of, saved, texts_of


@pytest.fixture
def copy_of(shared_data, tmp_path):
    def copy(name):
        shutil.copytree(
            shared_data.parent / "released/format-1" / name, tmp_path / name, copy_function=shutil.copyfile
        )
        for folder in (tmp_path / name, *(tmp_path / name).glob("*/")):
            folder.chmod(0o700)
        return tmp_path / name

    return copy


@pytest.mark.parametrize("name", ["one-user", "visitors"])
def test_every_file_opens_with_its_owner_and_every_correction(copy_of, name):
    path = copy_of(name)
    expected = sorted(path.glob("expected/*.json"))
    for result in expected:
        owner, file_id = result.stem.split("-")
        store, before = Store(path, owner), formats.load(result)
        file = store.file(file_id)
        assert document(store, file) == before
        assert store.upload_path(file).is_file()
        assert len(store.folders()) == 1
        assert len(store.files()) == sum(other.name.startswith(owner) for other in expected)
        for page in store.pages():
            assert page.confirmed_lines == len(store.sheet(page.file.id, page.number).confirmed_lines)
    assert len(expected) == 6


def test_choices_readings_and_the_last_training_come_along_and_editing_goes_on(copy_of):
    path = copy_of("one-user")
    with closing(sqlite3.connect(path / DATABASE_FILE)) as connection:
        readings = connection.execute("SELECT file, reading, pages FROM readings").fetchall()
    store = Store(path)
    [folder] = store.folders()
    assert (folder.model, options_of(store, folder).model) == ("tuned-20261231-214256", AUTO)  # it is gone
    assert last_outcome(store, folder.id).report.held_out.count == 6
    for file_id, reading, pages in readings:
        assert [store.earlier_reading(file_id, 1, reading)] == msgspec.json.decode(pages, type=list[Page])
    for page in store.pages():
        confirmed = [line.text for line in store.sheet(page.file.id, 1).confirmed_lines]
        store.save_reading(page.file.id, 1, "new", store.earlier_reading(page.file.id, 1, page.reading))
        assert [line.text for line in store.sheet(page.file.id, 1).confirmed_lines] == confirmed
    store.delete_folder(folder.id)
    assert (store.folders(), list(path.glob("uploads/*"))) == ([], [])


def test_the_app_opens_it_as_one_folder_in_which_she_goes_on_typing(copy_of, serve, visit):
    path = copy_of("one-user")
    before = formats.load(next(path.glob("expected/local-e06c*")))
    with serve(data=path) as server:
        tab = visit(server.url)
        follow(tab, "Open")
        expect(tab.locator(".card-title")).to_have_count(6)
        follow(tab, "Open")
        assert texts_of(tab) == [line.text for line in before.pages[0].lines]
        rows_of(tab).first.fill("жаңа")
        saved(tab)
    assert Store(path).pages()[0].text.startswith("жаңа\n")
