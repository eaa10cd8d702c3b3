"""Downloads, from a server on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from kranz.commands.published import DATA_SETS, DataSet

FILES = {"c4-curated.csv": b"1,0\n0,1\n", "c4-trait-names.txt": b"A\nB\n"}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves `server.files`, and lists what was asked for in `server.asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            content = served.files.get(self.path.rpartition("/")[2])
            self.send_response(404 if content is None else 200)
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked = {}, []
        monkeypatch.setenv("KRANZ_MIRROR", f"http://127.0.0.1:{served.server_port}")
        monkeypatch.setenv("KRANZ_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


@pytest.fixture
def small(server, monkeypatch):
    """The server, with made-up files in place of the published ones."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setattr(DataSet, "checksums", checksums)
    server.files = dict(FILES)
    return server


@pytest.mark.parametrize("name", DATA_SETS)
def test_the_published_files_have_the_listed_checksums(kranz, server, real_data, name):
    server.files = {path.name: path.read_bytes() for path in (real_data / name).iterdir()}
    status, out, _ = kranz("fetch", name, "--out", "here")
    assert status == 0 and DATA_SETS[name].credit in out
    assert {path.name: path.read_bytes() for path in Path("here").iterdir()} == server.files


def test_files_come_from_the_pinned_commit_once_unless_damaged(kranz, small):
    assert kranz("fetch", "c4-traits")[0] == 0
    assert all("/65ee7e131619fa7d4b08a7ee7c80899e2fe9600a/RawData/" in path for path in small.asked)
    assert kranz("fetch", "c4-traits")[0] == 0
    assert len(small.asked) == 2
    Path("cache/c4-traits/c4-curated.csv").write_text("cut")
    assert kranz("fetch", "c4-traits")[0] == 0
    assert Path("cache/c4-traits/c4-curated.csv").read_bytes() == FILES["c4-curated.csv"]


@pytest.mark.parametrize(("content", "message"), [(b"other", "checksum"), (None, "answered 404")])
def test_a_wrong_file_is_not_kept(kranz, small, content, message):
    small.files["c4-curated.csv"] = content
    status, _, err = kranz("fetch", "c4-traits")
    assert status == 2 and message in err
    assert {path.name for path in Path("cache/c4-traits").iterdir()} <= {"c4-trait-names.txt"}


def test_offline_it_says_where_to_put_the_files(kranz, small, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KRANZ_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}")
        status, _, err = kranz("fetch", "c4-traits")
        assert status == 2 and "offline" in err and str(Path("cache/c4-traits")) in err
        for name, content in FILES.items():
            Path("cache/c4-traits", name).write_bytes(content)
        assert kranz("fetch", "c4-traits")[0] == 0


def test_a_users_file_is_not_overwritten(kranz, small):
    Path("c4-curated.csv").write_text("edited")
    assert kranz("fetch", "c4-traits", "--out", ".")[0] == 2
    assert Path("c4-curated.csv").read_text() == "edited"
