import asyncio
import gc
import inspect

import pytest
from pytest_textual_snapshot import SVGImageExtension

from tui import invented

SVGImageExtension.file_extension = "svg"  # The plugin sets a name that syrupy no longer reads.


def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(test(*(pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters)))
    return True


@pytest.fixture(autouse=True)
def seldom_collecting():
    """As in the `kranz` command. Widgets are many small objects."""
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*before)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """The app works in an empty folder, and remembers nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kranz.tui.memory._file", lambda: tmp_path / ".state" / "app.json")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Idle threads spin in each job's process.
    for name in ("NO_COLOR", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("saved")


@pytest.fixture(scope="session")
def landscape_run(saved):
    report = invented.landscape_report()
    return invented.save("landscape", report, saved / "order", table="traits.csv", chains=6)


@pytest.fixture(scope="session")
def screen_run(saved):
    report = invented.screen_report([f"gene{number}" for number in range(1, 41)])
    return invented.save("screen", report, saved / "genes", paths="alignments")


@pytest.fixture(scope="session")
def hostile_run(saved):
    names = invented.HOSTILE
    words = {"findings": names, "cautions": names, "citations": names, "status": "unconverged"}
    words |= dict.fromkeys(("title", "stamp", "methods"), " ".join(names[:6]))
    report = invented.landscape_report(names, names, **words)
    return invented.save("landscape", report, saved / "[red]", table="<script>x</script>.csv")
