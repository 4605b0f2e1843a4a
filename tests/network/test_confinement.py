"""What no patch reaches cannot use the real network. Each target is a socket of the test's own."""

import select
import signal
import subprocess
import sys

import pytest

from network_support import listener, udp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has seccomp")
NODE = """
import _socket, _thread, ctypes, os, socket, struct, subprocess, sys
from tlaconform.scheduling.network.confinement import confine
from tlaconform.scheduling.patches import patched_for_children
from tlaconform.scheduling.threads import ScheduledThreads

def refuse(message, fix):
    print("refused:", message, flush=True)
    os._exit(0)

TCP, UDP = {tcp}, {udp}
CONNECT = f"import socket; socket.create_connection({{TCP}})"
confine({has_servers}, refuse)
threads = ScheduledThreads(60)
with patched_for_children():
    actor = threads.give(0, "", lambda: exec({code!r}))
    threads.run(lambda: actor.is_done)
print("ended", flush=True)
os._exit(0)
"""
IN_C = "refused: uses a socket in C code"
IN_A_PROGRAM = "refused: runs a program that uses a socket"


def run_confined(code, has_servers=False):
    """How the process ends, and whether anything has reached the test's sockets."""
    with listener() as tcp, udp() as datagrams:
        script = NODE.format(
            tcp=tcp.getsockname(), udp=datagrams.getsockname(), has_servers=has_servers, code=code
        )
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        has_arrived = bool(select.select([tcp, datagrams], [], [], 0)[0])
    return done.stdout or done.returncode, has_arrived


@pytest.mark.parametrize(
    ("code", "start"),
    [
        ("_socket.socket().connect(TCP)", IN_C),
        ("_socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', UDP)", IN_C),
        (
            "address = struct.pack('H', 2) + struct.pack('!H4B8x', TCP[1], 127, 0, 0, 1)\n"
            "libc = ctypes.CDLL(None); libc.connect(libc.socket(2, 1, 0), address, 16)",
            IN_C,
        ),
        ("subprocess.run([sys.executable, '-Sc', CONNECT], check=True)", IN_A_PROGRAM),
        ("""os.system(f'{sys.executable} -Sc "{CONNECT}"; exit $?')""", IN_A_PROGRAM),
    ],
)
def test_a_use_of_the_real_network_is_refused(code, start):
    ending, has_arrived = run_confined(code)
    assert ending.startswith(start)
    assert not has_arrived


def test_a_thread_that_is_not_scheduled_kills_its_process():
    code = "_thread.start_new_thread(_socket.socket().connect, (TCP,)); os.read(os.pipe()[0], 1)"
    assert run_confined(code) == (-signal.SIGSYS, False)


def test_with_servers_it_may_connect_but_not_open_a_port():
    assert run_confined("_socket.socket().connect(TCP)", has_servers=True) == ("ended\n", True)
    ending, _ = run_confined("_socket.socket().bind(('127.0.0.1', 0))", has_servers=True)
    assert ending.startswith(IN_C)


def test_what_stays_within_the_machine_is_allowed():
    code = (
        "near, far = socket.socketpair(); near.send(b'a'); socket.if_nameindex();"
        "import pwd; pwd.getpwall(); subprocess.run(['true'], check=True)"
    )
    assert run_confined(code) == ("ended\n", False)
