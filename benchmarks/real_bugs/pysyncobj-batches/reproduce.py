"""Has a leader send a batch again and die. Exits with 1 if a confirmed write is then lost.

The batches have their default size. Each link keeps its order, as with TCP, and loses only what
the leader has in flight when it dies.
"""

import sys
import time
from collections import defaultdict, deque
from functools import partial

from pysyncobj import FAIL_REASON, SyncObj, SyncObjConf, replicated
from pysyncobj.node import Node
from pysyncobj.transport import Transport

NAMES = "a", "b", "c"


class Wire(Transport):
    """Keeps each message until the script delivers it."""

    def __init__(self):
        super().__init__(None, None, [])
        self.sent = defaultdict(deque)

    def send(self, node, message):
        self.sent[node.id].append(message)
        return True


class Server(SyncObj):
    def __init__(self, name):
        self.name, self.wire = name, Wire()
        others = [other for other in NAMES if other != name]
        conf = SyncObjConf(  # only the script starts an election
            autoTick=False, raftMinTimeout=1e6, raftMaxTimeout=2e6, connectionTimeout=3e6
        )
        super().__init__(name, others, conf, nodeClass=Node, transport=self.wire)
        self.keys = []
        for other in others:
            self.wire._onNodeConnected(Node(other))

    @replicated
    def put(self, key, value):
        self.keys.append(key)


def deliver(sender, receiver, count=None):
    link = sender.wire.sent[receiver.name]
    for _ in range(count or len(link)):
        receiver.wire._onMessageReceived(Node(sender.name), link.popleft())


def heartbeat(leader):
    time.sleep(leader.conf.appendEntriesPeriod * 1.1)
    leader.doTick()


def settle(leader, follower):
    for _ in range(8):
        heartbeat(leader)
        deliver(leader, follower)
        follower.doTick()
        deliver(follower, leader)


def elect(candidate, voter):
    candidate._SyncObj__raftElectionDeadline = 0
    settle(candidate, voter)


def main():
    a, b, c = map(Server, NAMES)
    confirmed = []

    def on_answer(key, result, error):
        if error == FAIL_REASON.SUCCESS:
            confirmed.append(key)

    elect(a, b)  # c is slow, and hears nothing from a
    for key in range(6):  # three batches of two
        a.put(key, "x" * 40_000, callback=partial(on_answer, key))
    a.doTick()
    heartbeat(a)
    deliver(a, b)
    deliver(b, a, 1)  # the answer to the first batch makes a send the other two again
    heartbeat(a)
    deliver(b, a)
    a.doTick()
    deliver(a, b, 1)  # b gets the second batch again, and deletes the third; then a dies
    elect(b, c)
    b.put("later", "")
    settle(b, c)
    print(f"The writes {confirmed} were confirmed. The next leader has {b.keys}")
    return "later" in b.keys and not set(confirmed) <= set(b.keys)


if __name__ == "__main__":
    sys.exit(main())
