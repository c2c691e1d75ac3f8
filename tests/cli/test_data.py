"""`scout data download`, against a stand-in for the hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from scout_gym import list_scenes, load_scene
from tests.scenes.paper_files import write_download, write_json
from tests.support import ROOT

COMMIT, API = "a" * 40, "/api/datasets/jessezhaoxizhang/SpatialScout"
CUP = "assets/scene_datasets/replica_cad_dataset/objects/cup.glb"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        name = path.partition(f"/resolve/{COMMIT}/")[2]
        status, body = 200, files.get(name, b"")
        if path.startswith(f"{API}/tree/"):
            listed = [
                {"type": "file", "path": n, "size": len(b), "oid": sha256(b)[:40]} for n, b in files.items()
            ]
            body = json.dumps(listed).encode()
        elif path.startswith(API):
            body = json.dumps({"id": "jessezhaoxizhang/SpatialScout", "sha": COMMIT}).encode()
        elif name not in files or name in self.server.withheld:
            status = 404
        elif self.command == "GET":
            self.server.fetched.append(name)
        self.send_response(status)
        for key, value in {
            "Content-Length": len(body),
            "ETag": sha256(body)[:40],
            "X-Repo-Commit": COMMIT,
        }.items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *arguments):
        pass


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """`publish(off_m)` moves the published boxes of one task, and `download()` runs the command."""
    server, source = ThreadingHTTPServer(("127.0.0.1", 0), Hub), write_download(tmp_path / "source")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("SCOUT_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "ma cache"))

    def publish(off_m):
        objects = [
            {
                "id": t.id,
                "bbox_world_min_m": (t.box_min + off_m).tolist(),
                "bbox_world_max_m": t.box_max.tolist(),
            }
            for t in load_scene("paper80/replica", data=source).targets
        ]
        write_json(source / "benchmark/first/replica/ground_truth.json", {"objects": objects})
        files = {p.relative_to(source).as_posix(): p.read_bytes() for p in source.rglob("*") if p.is_file()}
        listed = [{"path": name, "sha256": sha256(content)} for name, content in files.items()]
        server.files = files | {
            "MANIFEST.json": json.dumps({"files": listed}).encode(),
            "README.md": b"---\nlicense: other\n---\n",
            "assets/scene_datasets/replica_cad_dataset/LICENSE.txt": b"Terms of\nthe apartment",
            "runtime/robot.bin": b"large",
        }

    def download():
        env = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith(("HF_", "HUGGING")) and "proxy" not in k.lower()
        }
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HOME": str(tmp_path / "hf"),
        }
        command = [sys.executable, "-m", "scout_gym", "data", "download"]
        return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, check=False)

    server.publish, server.download, server.fetched, server.withheld = publish, download, [], set()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_shows_its_licences_resumes_mends_itself_and_becomes_the_default(hub, tmp_path, scout):
    hub.publish(0)
    hub.withheld = {CUP}
    done = hub.download()
    assert (done.returncode, "The same command resumes it" in done.stderr) == (1, True)
    assert "licence other" in done.stderr and "Terms of the apartment" in done.stderr

    hub.withheld, hub.files[CUP], whole = set(), bytes(len(hub.files[CUP])), hub.files[CUP]
    done = hub.download()
    assert (done.returncode, f"published hashes: {CUP}" in done.stderr) == (1, True)

    hub.files[CUP] = whole
    done = hub.download()
    assert (done.returncode, done.stdout.strip()) == (0, str(tmp_path / "ma cache/scout_gym/paper80"))
    assert "1 of 3 tasks match" in done.stderr and "no ground truth to check against: ithor" in done.stderr
    assert sorted(hub.fetched) == sorted([*hub.files.keys() - {"runtime/robot.bin"}, CUP])

    assert len(list_scenes("paper80")) == 3
    assert (
        scout(
            "run", "--agent", "oracle", "--scene", "paper80/replica", "--resolution", 16, "--out", "run"
        ).status
        == 0
    )
    page = Path("run/report.html").read_text()
    assert "not comparable" in page and "41.71%" in page


def test_scenes_that_differ_from_their_ground_truth_fail_the_download(hub):
    hub.publish(0.05)
    done = hub.download()
    assert (done.returncode, "replica does not load" in done.stderr, "50.0 mm" in done.stderr) == (
        1,
        True,
        True,
    )
