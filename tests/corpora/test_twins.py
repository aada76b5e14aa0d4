import pytest

from htr_tf.corpora import open_corpus


def splits_by(corpus, key):
    found = {}
    for sample in corpus.samples:
        found.setdefault(key(sample), set()).add(sample.split)
    return list(found.values())


@pytest.mark.parametrize("seed", range(3))
def test_two_versions_of_a_letter_stay_together(make_zip, seed):
    names = [f"{number % 5}_0_{number}_20190729081313" for number in range(60)]
    files = {f"allbi/{name}.png": level for level, name in enumerate(names)}
    files |= {f"allrgb/{name}.jpg": 100 + level for level, name in enumerate(names)}
    splits = splits_by(open_corpus(make_zip(files), seed), lambda sample: sample.name.split("/")[1][:-4])
    assert sorted(map(len, splits)) == [1] * 60
    assert splits.count({"test"}) == splits.count({"validation"}) == 6


def test_renamed_copies_stay_together(make_corpus):
    files = {f"{number}.png": number % 40 for number in range(80)}
    files["labels.tsv"] = "".join(f"{number}.png\tсөз {number % 40}\n" for number in range(80))
    splits = splits_by(open_corpus(make_corpus(files)), lambda sample: sample.text)
    assert (max(map(len, splits)), splits.count({"test"})) == (1, 4)


def test_a_training_copy_of_a_test_sample_is_left_out(make_folder):
    labels = "a.png\tбір\ttrain\nb.png\tбір\ttest\nc.png\tбір\ttrain\nd.png\tекі\tvalidation\n"
    corpus = open_corpus(make_folder({"a.png": 1, "b.png": 1, "c.png": 2, "d.png": 3, "labels.tsv": labels}))
    assert [sample.name for sample in corpus.select("train")] == ["c.png"]
    assert list(map(str, corpus.problems)) == ["a.png: a copy of the held-out b.png; left out"]
