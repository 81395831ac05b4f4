import matplotlib
import pytest

matplotlib.use("agg")


@pytest.fixture
def plt():
    import matplotlib.pyplot

    yield matplotlib.pyplot
    matplotlib.pyplot.close("all")
