"""Label tables as people and spreadsheets save them."""

import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from htr_tf.corpora import open_corpus
from htr_tf.corpora.matching import NameIndex
from htr_tf.corpora.tables import read_table
from htr_tf.errors import InputError

ROWS = [
    ("1.png", "Қазақстан, Алматы қаласы", "train"),
    ("2.png", '"Абай" жолы; бірінші кітап', "train"),
    ("3.png", "1945", "val"),
    ("4.png", "ойлаймын өзіне", "test"),
]
IMAGES = {f"img/{name}": 0 for name, _, _ in ROWS}
HEADER = ("file", "text", "split")


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


TABLES = {
    "raw tabs": "\n".join(map("\t".join, ROWS)),
    "quoted tabs": written(ROWS, delimiter="\t"),
    "all quoted": written(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas": written([HEADER, *ROWS]),
    "semicolons with a hint": "sep=;\r\n" + written([HEADER, *ROWS], delimiter=";"),
    "byte order mark": written([HEADER, *ROWS]).encode("utf-8-sig"),
    "UTF-16": written(ROWS, delimiter="\t").encode("utf-16"),
    "KZ-1048": written(ROWS, delimiter=";").encode("kz1048"),
    "NFD": unicodedata.normalize("NFD", written(ROWS)),
    "old Mac line ends": written(ROWS, lineterminator="\r"),
    "titles and gaps": written([("Labels, 2024", "", ""), (), HEADER, *ROWS[:2], ("", "", ""), *ROWS[2:]]),
    "repeated header": written([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "columns reordered": written(
        [("Split", " Text ", "File Name", "Note"), *((*r[::-1], "x") for r in ROWS)]
    ),
    "Kazakh header": written([("Сурет", "Мәтін", "split"), *ROWS]),
    "unknown header": written([("a", "b", "c"), *ROWS]),
    "row numbers": written([(number, *row) for number, row in enumerate(ROWS, 1)]),
    "empty columns": written([("", *row, "", "") for row in ROWS]),
    "padded": "\n".join(" \t ".join(row) + "\u00a0" for row in ROWS),
    "Windows paths": written([(f"C:\\Data\\IMG\\{name.upper()}", *rest) for name, *rest in ROWS]),
    "no suffixes": written([(name[0], *rest) for name, *rest in ROWS]),
    "line break in a cell": written([(name, text.replace(" ", "\n"), split) for name, text, split in ROWS]),
}


@pytest.fixture(scope="session")
def read(make_zip):
    return lambda table: open_corpus(make_zip(IMAGES | {"labels.csv": table}))


def texts(corpus):
    return [sample.text for sample in corpus.samples]


@pytest.mark.parametrize("kind", TABLES)
def test_every_form_gives_the_same_corpus(kind, read):
    corpus = read(TABLES[kind])
    assert texts(corpus) == [text for _, text, _ in ROWS]
    assert [sample.split for sample in corpus.samples] == ["train", "train", "validation", "test"]
    assert corpus.problems == []


@pytest.mark.parametrize("delimiter", ", |")
def test_labels_that_hold_the_delimiter_unquoted(delimiter, read):
    labels = ["иә, солай | рас", "жоқ", 'ол "бар" деді', "бар"]
    assert texts(read("\n".join(f"{n}.png{delimiter}{text}" for n, text in enumerate(labels, 1)))) == labels


@given(st.lists(st.sampled_from("АӘБҒЁІҢӨҰҮҺ№§"), min_size=1, max_size=4), st.booleans())
def test_a_short_table_of_letters_is_still_utf_8(read, letters, text_first):
    rows = [(f"{n}.png", letter)[:: -1 if text_first else 1] for n, letter in enumerate(letters, 1)]
    assert texts(read(written(rows))) == letters


def test_doubtful_rows_are_named_and_left_out(read):
    rows = ["1.png,бір,train", "1.png,бір,train", "2.png,екі,train", "2.png,екі,test", "3.png,#NAME?,train"]
    corpus = read("\n".join([*rows, "4.png,төрт,tset", ",бес,train"]))
    assert texts(corpus) == ["бір"]
    assert [str(problem) for problem in corpus.problems] == [
        "img/1.png: listed again; used once",
        "img/2.png: listed again with another label or split; left out",
        "img/3.png: the spreadsheet took the text for a formula and saved #NAME? (labels.csv, line 5)",
        "img/4.png: the split is 'tset', not train, validation or test (labels.csv, line 6)",
        "labels.csv, line 7: no file name",
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("1.png,бір,Айгүл\n2.png,екі,Асан", "any of columns 2, 3 could be the text"),
        (written(ROWS).encode("cp1251", "replace"), "lost or changed letters"),
        ("1.png;Königshain".encode("cp1252"), "lost or changed letters"),
        ("1.png\n2.png", "no column of text"),
        ("1.png,train\n2.png,test", "no column of text"),
    ],
)
def test_an_ambiguous_table_is_refused(table, cause, read):
    with pytest.raises(InputError, match=f"labels.csv: .*{cause}"):
        read(table)


def test_a_writer_column_keeps_each_hand_in_one_split(make_zip):
    table = written([("file", "text", "writer"), *((f"{n}.png", "сөз", f"w{n % 10}") for n in range(40))])
    corpus = open_corpus(make_zip({f"{n}.png": 0 for n in range(40)} | {"words.csv": table}))
    assert len({(sample.group, sample.split) for sample in corpus.samples}) == 10
    assert len(corpus.select("test")) == len(corpus.select("validation")) == 4


def test_one_table_can_be_chosen(make_folder):
    folder = make_folder(IMAGES | {"labels.csv": written(ROWS), "second.csv": "2.png,басқа"})
    assert texts(open_corpus(folder / "second.csv")) == ["басқа"]


LABELS = st.text(' аәқйҚёé19-«»№,;|"\n', min_size=1, max_size=12).filter(str.strip)


@settings(max_examples=300)
@given(st.lists(LABELS, min_size=4, max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_what_a_spreadsheet_writes_is_read_back(read, labels, delimiter, has_header):
    rows = [HEADER[:2]] * has_header + [(f"{n}.png", label) for n, label in enumerate(labels, 1)]
    assert texts(read(written(rows, delimiter=delimiter))) == [" ".join(label.split()) for label in labels]


FRAGMENTS = st.sampled_from(["1.png", "2", "9.png", "text", "file", "split", "test", "ә", *'\t,;"\n\r\0 #/.'])


@settings(max_examples=400)
@given(st.lists(FRAGMENTS, max_size=30).map("".join) | st.binary())
def test_any_table_gives_samples_or_our_error(read, table):
    try:
        corpus = read(table)
    except InputError as error:
        assert "corpus.zip" in str(error)
    else:
        assert all(sample.name in IMAGES and sample.text for sample in corpus.samples)
        assert len(corpus.samples) + len(corpus.problems) >= len(IMAGES)


@pytest.mark.parametrize(
    "table", ["file,confidence\na.png,1\n", "a.png\t0.93\nb.png\t1\n", "file;p\na.png;0,5\n"]
)
def test_confidences_are_not_taken_for_text(table):
    with pytest.raises(InputError, match="no column of text"):
        list(read_table(table.encode(), "theirs.csv", NameIndex(["a.png", "b.png"])))


@pytest.mark.parametrize(
    ("table", "text"),
    [("a.png\t0.93\tсөз\n", "сөз"), ("file,text\na.png,0.5\n", "0.5"), ("a.png,1941\n", "1941")],
)
def test_text_is_found_beside_confidences_and_may_be_a_number(table, text):
    assert [row.text for row in read_table(table.encode(), "theirs.csv", NameIndex(["a.png"]))] == [text]
