import pytest
from harness.servers import chromium, jupyter_lab


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def lab(browser):
    """One JupyterLab for each test process."""
    with jupyter_lab(browser) as lab:
        yield lab


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")
