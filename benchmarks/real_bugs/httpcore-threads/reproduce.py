"""Asks two healthy servers from threads that share a pool. Exits with 1 if a request fails."""

import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpcore


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def start_server():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda request, address: None  # The client may hang up.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def outcome(pool, url):
    try:
        pool.request("GET", url, extensions={"timeout": {"read": 2}})
    except (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ReadTimeout) as error:
        return repr(error)
    return "served"


def main():
    urls = [start_server(), start_server()] * 2500
    with httpcore.ConnectionPool(max_connections=2) as pool, ThreadPoolExecutor(8) as threads:
        outcomes = Counter(threads.map(lambda url: outcome(pool, url), urls))
    print(dict(outcomes))
    return outcomes["served"] < len(urls)


if __name__ == "__main__":
    sys.exit(main())
