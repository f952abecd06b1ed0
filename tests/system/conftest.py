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


@pytest.fixture
def sm(lab):
    """A master with its baselines."""
    return lab.opensm().start()


@pytest.fixture
def standby(lab, t, sm):
    """A standby beside it."""
    second = lab.opensm(t.admin2).start_beside(sm)
    assert second.status()["sm_state"] == "standby"
    return second
