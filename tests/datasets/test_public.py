import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import download

NAME, CONTENT = "grid/s1/bbaf2n.align", b"0 25000 sil\n25000 37500 bin\n37500 40000 sp\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.append(self.path)
            trouble = self.server.troubles.pop(0) if self.server.troubles else 200
            if trouble == "hang up":
                return
            self.send_response(200 if trouble == "cut" else trouble)
            self.send_header("Content-Length", len(self.server.content))
            self.end_headers()
            self.wfile.write(self.server.content[: 5 if trouble == "cut" else None])

        def log_message(self, *_):
            pass

    host = HTTPServer(("127.0.0.1", 0), Handler)
    host.paths, host.troubles, host.content = [], [], CONTENT
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("DYNSEG_LAB_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "_GITHUB", f"http://127.0.0.1:{host.server_port}")
    monkeypatch.setattr(download, "_FIRST_WAIT", 0)
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    monkeypatch.setitem(download.checksums(), NAME, hashlib.sha256(CONTENT).hexdigest())
    yield host
    host.shutdown()
    host.server_close()


def test_a_file_is_downloaded_once_with_its_credit(server, capsys):
    assert not download.is_local([NAME])
    for _ in range(2):
        assert [(w.start, w.stop, w.text) for w in dl.datasets.grid_words("bbaf2n.mpg")] == [(1, 1.5, "bin")]
    assert len(server.paths) == 1
    assert server.paths[0].endswith("/data/alignments/s1/bbaf2n.align")
    assert capsys.readouterr().err.count("Cooke") == 1


def test_a_busy_server_and_cut_connections_are_tried_again(server):
    server.troubles = [429, "cut", "hang up"]
    assert download.fetch([NAME], "")[0].read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "requests"), [(429, 4), (503, 4), (404, 1)])
def test_a_failure_gives_the_status(server, status, requests):
    server.troubles = [status] * 9
    with pytest.raises(dl.InputError, match=f"HTTP {status}"):
        download.fetch([NAME], "")
    assert len(server.paths) == requests


def test_a_wrong_download_is_discarded(server, tmp_path):
    server.content = b"something else"
    with pytest.raises(dl.InputError, match="checksum"):
        dl.datasets.grid_words("bbaf2n")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_offline_says_what_to_do(server, monkeypatch):
    import requests

    def unreachable(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", unreachable)
    with pytest.raises(dl.InputError, match=r"Check the connection.*DYNSEG_LAB_DATA"):
        dl.datasets.load_mocap6()


def test_a_data_folder_without_the_files_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("DYNSEG_LAB_DATA", str(tmp_path))
    assert not dl.datasets.grid_is_local(1)
    with pytest.raises(dl.InputError, match=r"bbaf2n\.mpg does not exist"):
        dl.datasets.load_grid(1)


def test_the_checksums_are_those_of_the_real_files(data_dir):
    for name, checksum in download.checksums().items():
        assert hashlib.sha256((data_dir / name).read_bytes()).hexdigest() == checksum


def test_grid_truth_marks_speech(data_dir):
    (clip,) = dl.datasets.load_grid(1)
    assert np.flatnonzero(clip.truth).tolist() == list(range(24, 53))


def test_mocap6_equals_its_tables(data_dir):
    takes = dl.datasets.load_mocap6()
    assert len(takes) == 6
    for take in takes:
        table = dl.read_recording(data_dir / "mocap6" / f"{take.name}.csv")
        assert (take.channels, take.fps) == (table.channels, 10)
        np.testing.assert_allclose(take.values, table.values, atol=1e-4)
        np.testing.assert_array_equal(take.truth, table.truth)
