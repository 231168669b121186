import pytest

from tests.setup.browsing import DESKTOP, PHONE, chromium, record_street


@pytest.fixture(scope="module")  # no longer, since Playwright's event loop would be in other tests' way
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=DESKTOP) as context:
        yield context.new_page()


@pytest.fixture
def phone(browser):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        yield context.new_page()


@pytest.fixture(scope="session")
def still(tmp_path_factory):
    """The empty street at one frame a second, which costs the browser little."""
    return str(record_street(tmp_path_factory.mktemp("street") / "still.avi", 0.3, fps=1))
