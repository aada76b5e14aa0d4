import pytest

from htr_tf import Reader


@pytest.fixture(scope="session")
def reader():
    return Reader(decoder="greedy")


@pytest.fixture(scope="session")
def word_reader():
    return Reader(unit="line", decoder="greedy")
