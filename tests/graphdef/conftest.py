import pytest

from tests.graphdef.building import report_on, save


@pytest.fixture
def inspect(tmp_path):
    """The JSON report on a message, which is saved as model.pb."""
    return lambda message, *args, **options: report_on(save(message, tmp_path / "model.pb"), *args, **options)
