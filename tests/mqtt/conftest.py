import pytest

from tests.mqtt.unit import Unit
from tests.support.broker import running_broker
from tests.support.roadside import make_site


@pytest.fixture
def broker(tmp_path):
    with running_broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def site(broker, tmp_path):
    return lambda mqtt=(), **rest: make_site(
        tmp_path, mqtt={"host": "127.0.0.1", "port": broker.port, **dict(mqtt)}, **rest
    )


@pytest.fixture
def start(site):
    units = []

    def start(**sections):
        units.append(Unit(site(**sections)))
        return units[-1]

    yield start
    for unit in units:
        unit.close(timeout_s=0)
