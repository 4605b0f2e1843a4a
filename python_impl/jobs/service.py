"""An HTTP service that keeps jobs for workers. Each response has a JSON body.

| Request | Response |
|---|---|
| `PUT /jobs/NAME` | 201, or 409 if that job is known |
| `GET /jobs/NAME` | 200 with its `phase`, or 404 |
| `POST /workers/NAME/claims` | 200 with the `job` that has waited longest, or 404 |
| `DELETE /workers/NAME/claims/JOB` | 200, or 403 unless this worker is running that job |
"""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock

Response = tuple[HTTPStatus, dict[str, str]]


class JobStore:
    """The jobs, in the order of their submission."""

    def __init__(self) -> None:
        self._phases: dict[str, str] = {}
        self._workers: dict[str, str] = {}

    def submit(self, job: str) -> Response:
        if job in self._phases:
            return HTTPStatus.CONFLICT, {}
        self._phases[job] = "waiting"
        return HTTPStatus.CREATED, {}

    def look(self, job: str) -> Response:
        if job not in self._phases:
            return HTTPStatus.NOT_FOUND, {}
        return HTTPStatus.OK, {"phase": self._phases[job]}

    def claim(self, worker: str) -> Response:
        waiting = [job for job, phase in self._phases.items() if phase == "waiting"]
        if not waiting:
            return HTTPStatus.NOT_FOUND, {}
        job = waiting[0]
        self._phases[job], self._workers[job] = "running", worker
        return HTTPStatus.OK, {"job": job}

    def finish(self, worker: str, job: str) -> Response:
        if self._workers.get(job) != worker:
            return HTTPStatus.FORBIDDEN, {}
        del self._workers[job]
        self._phases[job] = "done"
        return HTTPStatus.OK, {}


class JobServer(ThreadingHTTPServer):
    """Listens on a free port of the loopback interface."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._store, self._lock = JobStore(), Lock()

    def respond(self, method: str, path: str) -> Response:
        with self._lock:
            match method, *path.split("/")[1:]:
                case "PUT", "jobs", job:
                    return self._store.submit(job)
                case "GET", "jobs", job:
                    return self._store.look(job)
                case "POST", "workers", worker, "claims":
                    return self._store.claim(worker)
                case "DELETE", "workers", worker, "claims", job:
                    return self._store.finish(worker, job)
        return HTTPStatus.BAD_REQUEST, {}


class _Handler(BaseHTTPRequestHandler):
    server: JobServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        status, content = self.server.respond(self.command, self.path)
        body = json.dumps(content).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = answer
