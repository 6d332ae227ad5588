"""Real servers for the tests, each on a free loopback port and stopped when its block ends."""

import contextlib
import http.server
import os
import shutil
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.harness import run, write

USER = "builder"
PASSWORD = "s3cret-pa55"
# Variables that keep the developer's own proxies and credentials out of a test.
ISOLATED = {
    **dict.fromkeys(("http_proxy", "https_proxy", "all_proxy", "no_proxy"), None),
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"), None),
    "DOCKER_CONFIG": "/nonexistent",
}


@dataclass
class Server:
    folder: Path
    port: int
    scheme: str = "http"

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"{self.scheme}://{self.host}"

    @property
    def root(self):
        """The folder that is served."""
        return self.folder / "root"

    @property
    def certificate(self):
        return self.folder / "certificate.pem"

    @property
    def env(self):
        """Variables that let cupack in."""
        return {**ISOLATED, "CUPACK_CREDENTIALS": f"{self.host}={USER}:{PASSWORD}"}

    def requests(self):
        """nginx's log so far, as (method, path, status, Authorization header or "-")."""
        # Its one worker logs a request before it takes the next.
        with socket.create_connection(("127.0.0.1", self.port)) as probe:
            probe.sendall(b"OPTIONS /flush HTTP/1.0\r\n\r\n")
            probe.recv(1)
        rows = (
            line.split(" ", 3) for line in (self.folder / "access.log").read_text().splitlines()
        )
        return [(m, path, int(code), auth) for m, path, code, auth in rows if m in METHODS]


METHODS = ("GET", "HEAD", "PUT", "POST")


def program(name):
    """Skips the test if the program is missing."""
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not found:
        pytest.skip(f"needs {name}")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def _serving(folder, command_for, scheme="http"):
    """Starts command_for(server), on another port if someone took the first one meanwhile."""
    (folder / "root").mkdir(parents=True, exist_ok=True)
    for _ in range(5):
        server = Server(folder, free_port(), scheme)
        with open(folder / "server.log", "w") as log:
            process = subprocess.Popen(command_for(server), stdout=log, stderr=log, cwd=folder)
        try:
            deadline = time.monotonic() + 60
            while process.poll() is None and time.monotonic() < deadline:
                with socket.socket() as probe:
                    listening = probe.connect_ex(("127.0.0.1", server.port)) == 0
                if listening:
                    yield server
                    return
                time.sleep(0.01)
        finally:
            process.kill()
            process.wait()
    pytest.fail(f"the server did not start:\n{(folder / 'server.log').read_text()}")


def make_certificate(folder):
    """certificate.pem and key.pem, self-signed for 127.0.0.1."""
    folder.mkdir(parents=True, exist_ok=True)
    options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    run(program("openssl"), *options.split(), *files.split(), cwd=folder)


def nginx(folder, *, auth=True, tls=False, webdav=False, extra=""):
    """Serves Server.root with PUT, which makes folders, or else with all of its WebDAV methods.
    `extra` goes into the server block."""
    executable = program("nginx")
    methods = "PUT DELETE MKCOL COPY MOVE" if webdav else "PUT; create_full_put_path on"
    if tls:
        make_certificate(folder)
        extra += "ssl_certificate certificate.pem; ssl_certificate_key key.pem;"
    if auth:
        extra += "auth_basic test; auth_basic_user_file users;"
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")

    def command_for(server):
        config = f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{}}
            http {{
                {" ".join(f"{kind}_temp_path temporary;" for kind in temporary)}
                log_format short '$request_method $uri $status $http_authorization';
                access_log access.log short;
                server {{
                    listen {server.host} {"ssl" if tls else ""};
                    root root; client_max_body_size 0;
                    dav_methods {methods};
                    {extra}
                }}
            }}
            """
        if os.geteuid() == 0:
            config = "user root;" + config
        write(folder, {"nginx.conf": config, "users": f"{USER}:{{PLAIN}}{PASSWORD}\n"})
        return [executable, "-p", f"{folder}/", "-c", "nginx.conf", "-e", "stderr"]

    return _serving(folder, command_for, "https" if tls else "http")


def registry(folder, *, auth=None):
    """An OCI registry with basic authentication, or with `auth` as that section of its settings."""
    executable = program("docker-registry")
    if auth is None:
        users = run(program("htpasswd"), "-nbB", "-C", "4", USER, PASSWORD).stdout
        write(folder, {"users": users})
        auth = "{htpasswd: {realm: test, path: users}}"

    def command_for(server):
        config = f"""
            version: 0.1
            storage: {{filesystem: {{rootdirectory: "{server.root}"}}}}
            log: {{level: error, accesslog: {{disabled: true}}}}
            http: {{addr: "{server.host}"}}
            auth: {auth}
            """
        write(folder, {"config.yml": config})
        return [executable, "serve", "config.yml"]

    return _serving(folder, command_for)


def proxy(folder):
    """A forward proxy with basic authentication. It logs each request to server.log."""
    executable = program("tinyproxy")

    def command_for(server):
        config = f"Listen 127.0.0.1\nPort {server.port}\nBasicAuth {USER} {PASSWORD}\n"
        write(folder, {"proxy.conf": config + "LogLevel Connect\nMaxClients 16\nTimeout 60\n"})
        return [executable, "-d", "-c", "proxy.conf"]

    return _serving(folder, command_for)


@contextlib.contextmanager
def scripted(answer, more_methods=()):
    """For what no real server does on request. Yields a URL; answer(handler) gives each reply."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                answer(self)

        do_HEAD = do_POST = do_PUT = do_MKCOL = do_GET

        def reply(self, status, body=b"", headers=None):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **(headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def log_message(self, *_):
            pass

    for method in more_methods:
        setattr(Handler, f"do_{method}", Handler.do_GET)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
