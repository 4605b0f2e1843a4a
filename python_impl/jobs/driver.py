"""Binds the job service to Jobs.tla. It has no `state()`: it sees only what a client sees."""

import json
from http import HTTPStatus
from http.client import HTTPConnection
from threading import Thread
from typing import ClassVar

from python_impl.jobs.service import JobServer


class NotFound(Exception):
    """The service has answered with 404."""


class Forbidden(Exception):
    """The service has answered with 403."""


class ServiceDriver:
    returns: ClassVar = {
        "Submit": "IF IsNew(job) THEN 201 ELSE 409",
        "Look": "[status |-> 200, phase |-> phase[job]]",
        "Claim": "[status |-> 200, job |-> job]",
        "Finish": "200",
    }
    rejects: ClassVar = {"Look": (NotFound,), "Claim": (NotFound,), "Finish": (Forbidden,)}

    def __init__(self) -> None:
        self.server = JobServer()
        Thread(target=self.server.serve_forever, kwargs={"poll_interval": 0.001}).start()
        self.connection = HTTPConnection("127.0.0.1", self.server.server_port)

    def submit(self, job: str) -> object:
        return self.request("PUT", f"/jobs/{job}")["status"]

    def look(self, job: str) -> object:
        return self.request("GET", f"/jobs/{job}")

    def claim(self, worker: str) -> object:
        """It does not take the `job` of `Claim(worker, job)`, so the service chooses that."""
        return self.request("POST", f"/workers/{worker}/claims")

    def finish(self, worker: str, job: str) -> object:
        return self.request("DELETE", f"/workers/{worker}/claims/{job}")["status"]

    def request(self, method: str, path: str) -> dict[str, object]:
        """The status of the response, with the fields of its body."""
        self.connection.request(method, path)
        response = self.connection.getresponse()
        body = json.loads(response.read())
        if response.status == HTTPStatus.NOT_FOUND:
            raise NotFound(path)
        if response.status == HTTPStatus.FORBIDDEN:
            raise Forbidden(path)
        return {"status": response.status, **body}

    def close(self) -> None:
        self.connection.close()
        self.server.shutdown()
        self.server.server_close()
