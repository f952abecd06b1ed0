# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import contextlib

import pytest

pytest.register_assert_rewrite("expect", "harness.findings")

from harness import topology  # noqa: E402
from harness.browser import Page, chromium  # noqa: E402
from harness.story import Story  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps the page's tests in one worker, so that Chromium starts once."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    shown = Page(browser)
    yield shown
    shown.leave()


@pytest.fixture
def t():
    """The fabric. A test may add to it before it is first looked at."""
    return topology.small()


@pytest.fixture
def story(t, tmp_path):
    return Story(t, tmp_path)
