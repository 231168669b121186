from contextlib import closing

import pytest

from tests.bridge.rig import Process, Units, write_bridge
from tests.support.broker import running_broker
from tests.support.ntcip import running_agent


@pytest.fixture
def broker(tmp_path):
    with running_broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def agent(tmp_path):
    with running_agent(tmp_path) as agent:
        yield agent


@pytest.fixture
def units(broker):
    with closing(Units(broker)) as units:
        yield units


@pytest.fixture
def start(tmp_path, broker, agent):
    """Starts a bridge. Whatever happens to it, its log must hold no secret and no traceback."""
    bridges = []

    def start(**sections):
        bridges.append(Process(write_bridge(tmp_path, broker, agent, **sections)))
        return bridges[-1]

    yield start
    for bridge in bridges:
        bridge.kill()
        assert "secret" not in bridge.log and "Traceback" not in bridge.log
