"""Any sequence of calls has the same outcomes on simulated sockets as on those of Linux."""

import select
import socket
import struct
import sys
import time
from contextlib import ExitStack
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from network_support import Simulation, connection, outcome, udp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the simulation follows Linux")


def polled(sock):
    (poll := select.poll()).register(sock, select.POLLIN | select.POLLOUT | select.POLLRDHUP)
    return [mask for _, mask in poll.poll(0)]


CALLS = {
    "send": lambda sock: sock.send(b"abc"),
    "send nothing": lambda sock: sock.send(b""),
    "read some": lambda sock: sock.recv(2),
    "read all": lambda sock: sock.recv(99),
    "peek": lambda sock: sock.recv(4, socket.MSG_PEEK),
    "end sending": lambda sock: sock.shutdown(socket.SHUT_WR),
    "end reading": lambda sock: sock.shutdown(socket.SHUT_RD),
    "end both": lambda sock: sock.shutdown(socket.SHUT_RDWR),
    "close": lambda sock: sock.close(),
    "linger": lambda sock: sock.setsockopt(
        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
    ),
    "error": lambda sock: sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR),
    "peer": lambda sock: sock.getpeername()[0],
}
SEQUENCES = st.lists(
    st.tuples(st.integers(0, 1), st.sampled_from([*CALLS])), min_size=4, max_size=14
)


def datagram_pair():
    first, second = udp(), udp()
    first.connect(second.getsockname())
    second.connect(first.getsockname())
    return first, second


def outcomes(new_pair, sequence):
    with ExitStack() as stack:
        ends, found = [*map(stack.enter_context, new_pair())], []
        for end in ends:
            end.setblocking(False)
        for side, name in sequence:
            result = outcome(CALLS[name], ends[side])
            time.sleep(0.00001)
            found.append((side, name, result, [outcome(polled, end) for end in ends]))
    return found


@pytest.mark.parametrize("new_pair", [connection, datagram_pair])
def test_a_sequence_of_calls_has_the_same_outcomes(new_pair):
    with Simulation() as simulation:

        @settings(max_examples=300, derandomize=True, database=None, deadline=None)
        @given(SEQUENCES)
        def compare(sequence):
            run = partial(outcomes, new_pair, sequence)
            assert simulation.run(run) == run()

        compare()
