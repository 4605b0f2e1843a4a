"""Every test names a loopback server of its own; none uses the official address."""

import hashlib
import http.server
import io
import threading
import zipfile

import click
import pytest
from click.testing import CliRunner

from support import module, run, write
from tlaconform.cli.install_tlc import command
from tlaconform.errors import TlaconformError
from tlaconform.tlc.install import RELEASE_DIGEST
from tlaconform.tlc.locate import find_tlc, installed_jar

JAR = find_tlc().jar.read_bytes()
DIGEST = hashlib.sha256(JAR).hexdigest()
PAGE = b"<html>Please sign in</html>"


def jar_of(name, body):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as jar:
        jar.writestr(f"{name}.tla", module(name, body))
    return stream.getvalue()


MODULES = jar_of("Folds", "Two == 2\nSame(n) == n")
MODULES_DIGEST = hashlib.sha256(MODULES).hexdigest()


class Releases(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        files = {"/jar": JAR, "/cut": JAR[:1000], "/page": PAGE}
        body = (files | {"/CommunityModules-deps.jar": MODULES}).get(self.path, b"")
        self.send_response(302 if self.path == "/moved" else 200 if body else 404)
        self.send_header("Location", "/jar")
        self.send_header("Content-Length", str(len(JAR if self.path == "/cut" else body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("TLACONFORM_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("TLA2TOOLS_JAR", raising=False)
    with http.server.HTTPServer(("127.0.0.1", 0), Releases) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def address(server, path):
    return f"http://127.0.0.1:{server.server_port}{path}"


def install(server, path, digest=None, *more):
    arguments = ["--url", address(server, path), *more]
    arguments += ["--sha256", digest] if digest else []
    result = CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)
    assert result.return_value == 0
    return result.output


def test_the_jar_is_downloaded_once_and_then_used(server, monkeypatch):
    assert "checksum verified" in install(server, "/moved", DIGEST.upper())
    assert (find_tlc().origin, find_tlc().digest) == ("install-tlc", DIGEST)
    monkeypatch.setenv("TLA2TOOLS_JAR", "another.jar")
    output = install(server, "/moved", DIGEST)
    assert "already installed" in output
    assert "TLA2TOOLS_JAR is set" in output
    assert server.requests == ["/moved", "/jar"]


def test_a_damaged_jar_is_replaced(server):
    install(server, "/jar", DIGEST)
    installed_jar().write_bytes(JAR[:-100])
    install(server, "/jar", DIGEST)
    assert installed_jar().read_bytes() == JAR


@pytest.mark.parametrize(
    ("path", "digest", "complaint"),
    [
        ("/page", None, f"wrong checksum.*\n.*expected {RELEASE_DIGEST}"),
        ("/jar", "0" * 64, "wrong checksum"),
        ("/page", hashlib.sha256(PAGE).hexdigest(), "not a TLC jar"),
        ("/cut", DIGEST, "closed before the end"),
        ("/absent", DIGEST, "answered 404"),
    ],
    ids=["pinned", "other", "no jar", "cut", "absent"],
)
def test_a_bad_download_leaves_the_earlier_jar(server, path, digest, complaint):
    installed_jar().parent.mkdir()
    installed_jar().write_bytes(b"earlier")
    with pytest.raises(TlaconformError, match=complaint):
        install(server, path, digest)
    assert [file.read_bytes() for file in installed_jar().parent.iterdir()] == [b"earlier"]


def test_a_malformed_checksum_is_refused_before_any_request(server):
    with pytest.raises(click.BadParameter, match="64 hexadecimal digits"):
        install(server, "/jar", "abc")
    assert server.requests == []


def test_current_tlc_and_the_community_modules_serve_later_runs(server, tmp_path):
    spec = module("S", "EXTENDS Folds\nVARIABLE x\nInit == x = Two\nNext == x' = Same(x)")
    write(tmp_path, {"S.tla": spec})
    complaint = run(tmp_path, "init", "S.tla").stderr
    assert "Folds, which is one of the CommunityModules" in complaint
    assert "`tlaconform install-tlc --current`" in complaint

    output = install(server, "/jar", None, "--current")
    assert f"--sha256 {DIGEST} --modules-sha256 {MODULES_DIGEST}" in output
    assert run(tmp_path, "init", "S.tla").returncode == 0
    assert "def same(" not in (tmp_path / "s_driver.py").read_text()
    assert "(from install-tlc)" in run(tmp_path, "trace", "-o", "s.json").stdout
    assert run(tmp_path, "parse", "S.tla").stderr == ""
    assert MODULES_DIGEST in run(tmp_path, "doctor").stdout

    pinned = install(server, "/jar", DIGEST, "--current", "--modules-sha256", MODULES_DIGEST)
    assert "already installed" in pinned
    assert server.requests == ["/jar", "/CommunityModules-deps.jar"]


@pytest.mark.parametrize(
    ("digest", "path", "modules_digest", "complaint"),
    [
        ("0" * 64, "/CommunityModules-deps.jar", MODULES_DIGEST, "checksum with --sha256"),
        (DIGEST, "/CommunityModules-deps.jar", "0" * 64, "checksum with --modules-sha256"),
        (DIGEST, "/page", hashlib.sha256(PAGE).hexdigest(), "not a jar of TLA"),
        (DIGEST, "/absent", MODULES_DIGEST, "answered 404"),
    ],
    ids=["other TLC", "other modules", "no jar", "absent"],
)
def test_either_both_are_installed_or_neither(server, digest, path, modules_digest, complaint):
    more = ["--modules-url", address(server, path), "--modules-sha256", modules_digest]
    with pytest.raises(TlaconformError, match=complaint):
        install(server, "/jar", digest, "--current", *more)
    assert not installed_jar().parent.exists()
