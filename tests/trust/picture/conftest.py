import cv2
import pytest

from tests.trust.picture import scenery


@pytest.fixture(params=["demo", "real"])
def footage(request):
    cv2.setNumThreads(1)
    return scenery.demo_street() if request.param == "demo" else scenery.campus(request.getfixturevalue("data"))


@pytest.fixture
def campus(data):
    cv2.setNumThreads(1)
    return scenery.campus(data)


@pytest.fixture
def street():
    cv2.setNumThreads(1)
    return scenery.demo_street()
