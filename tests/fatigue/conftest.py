import pytest

from tests.fatigue.story import Drive


@pytest.fixture(
    params=[(10, False), (30, False), (60, False), (10, True), (30, True)],
    ids=["10fps", "30fps", "60fps", "10fps-dropping", "30fps-dropping"],
)
def drive(request):
    """A drive at each frame rate, and with one frame in seven dropped."""
    return Drive(*request.param)
