# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import pytest

from harness.lab import Lab


@pytest.fixture
def new_lab(cleanup):
    return lambda fabric: cleanup.enter_context(Lab(fabric))


@pytest.fixture
def lab(new_lab, t):
    return new_lab(t)


@pytest.fixture
def sim(lab):
    return lab.sim


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("both_hosts") and not marked("plugin_only"):
        metafunc.parametrize("host_kind", ["plugin", "poller"])


@pytest.fixture(autouse=True)
def host_kind():
    return "plugin"


@pytest.fixture
def start_collector(host_kind):
    def start(lab, **options):
        if host_kind == "plugin":
            return lab.opensm(**options).start()
        return lab.poller(manager=lab.manager(), **options).start()
    return start


@pytest.fixture
def sm(lab, start_collector):
    """A master with its baselines, or for `both_hosts` a poller beside one."""
    return start_collector(lab)


@pytest.fixture
def standby(lab, t, sm):
    """A standby beside it."""
    second = lab.opensm(t.admin2).start_beside(sm)
    assert second.status()["sm_state"] == "standby"
    return second
