import pytest

from htr_tf.errors import UsageError
from tests.cli.conftest import htr  # noqa: F401
from tests.hmm.conftest import printed  # noqa: F401
from training.synthesis.indic.scripts import SCRIPTS
from training.synthesis.indic.shapes import installed_fonts


@pytest.fixture(scope="session")
def fonts():
    try:
        return [installed_fonts(script) for script in SCRIPTS.values()]
    except UsageError as error:
        pytest.skip(str(error))
