"""Python's own sockets. To send is an effect on the outside, and to receive may be a wait."""

from __future__ import annotations

import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import Access, Effect
from tlaconform.scheduling.actor import Actor, Reason
from tlaconform.scheduling.conversations import Conversation, Conversations, is_readable
from tlaconform.scheduling.network.packets import name_of
from tlaconform.scheduling.places import outward
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers import redis
from tlaconform.scheduling.servers.postgres import PostgresConversation

_POSITION_OF_FLAGS = {"recv": 1, "recv_into": 2}


def replace_sockets(patches: Patches) -> None:
    patches.methods(socket.socket, "send sendall sendmsg", _send)
    patches.methods(socket.socket, "recv recv_into _accept", _receive)
    patches.methods(socket.socket, "listen", _listen)
    patches.methods(ssl.SSLSocket, "send", _send)
    patches.methods(ssl.SSLSocket, "read", _receive)


def await_answer(actor: Actor, conversation: Conversation, timeout: float | None = None) -> bool:
    """Wait until a connection can be read, and say whether that was in time."""
    conversations = actor.scheduler.conversations
    if conversation.is_database:
        conversations.ask(conversation, is_new=False)

    def has_answer() -> bool:
        conversations.settle()
        return conversation.has_answer()

    reason: Reason = "waits for the database" if conversation.is_database else "listens"
    return has_answer() or actor.scheduler.wait(actor, has_answer, timeout, reason)


def _send(
    actor: Actor, send: Callable[..., Any], sock: Any, data: Any, *args: Any, **kw: Any
) -> Any:
    conversations = actor.scheduler.conversations
    if send.__name__ == "sendmsg":
        data = [*data]
    conversation = conversations.by_owner.get(sock)
    if conversation is None and sock in conversations.by_owner:
        return send(sock, data, *args, **kw)
    content = b"".join(data) if send.__name__ == "sendmsg" else bytes(data)
    if conversation is None:
        conversation = conversations.by_owner[sock] = _new_conversation(
            conversations, sock, content
        )
    # The rest of a request is no new effect, and asyncpg has announced its statement by itself.
    if conversation and conversation.status != "asked":
        effect = Effect(
            conversation.server, Access.WRITE, f"data to {name_of(conversation.server)}"
        )
        if isinstance(conversation, redis.RedisConversation):
            effect = conversation.effect_of(content)
        if not isinstance(conversation, PostgresConversation):
            actor.scheduler.before_effect(actor, effect._replace(descriptor=sock.fileno()))
    result = send(sock, data, *args, **kw)
    if isinstance(conversation, redis.RedisConversation):
        conversation.note_sent(content)
    if conversation:
        conversations.ask(conversation)
    return result


def _receive(actor: Actor, receive: Callable[..., Any], sock: Any, *args: Any, **kw: Any) -> Any:
    scheduler, timeout = actor.scheduler, sock.gettimeout()
    conversation = scheduler.conversations.by_owner.get(sock)
    flags = args[-1] if len(args) > _POSITION_OF_FLAGS.get(receive.__name__, len(args)) else 0
    is_buffered = isinstance(sock, ssl.SSLSocket) and sock.pending()
    if timeout == 0 or flags & getattr(socket, "MSG_DONTWAIT", 0) or is_buffered:
        scheduler.conversations.settle()
        return receive(sock, *args, **kw)
    if conversation:
        is_in_time = await_answer(actor, conversation, timeout)
    else:
        has_data = partial(_has_data, sock)
        is_in_time = has_data() or scheduler.wait(actor, has_data, timeout, "listens")
    if not is_in_time:
        raise TimeoutError("timed out")
    return receive(sock, *args, **kw)


def _listen(actor: Actor, listen: Callable[..., None], sock: socket.socket, *args: Any) -> None:
    listen(sock, *args)
    actor.scheduler.conversations.own_ports.add(_port_of(sock.getsockname()))


def _new_conversation(
    conversations: Conversations, sock: socket.socket, content: bytes
) -> Conversation | None:
    """None if the other end is not a server outside this process."""
    with suppress(OSError):
        address = sock.getpeername()
        is_own = conversations.own_ports & {_port_of(address), _port_of(sock.getsockname())}
        if address and sock.type == socket.SOCK_STREAM and not is_own and not _is_waking_a_loop():
            kind = redis.RedisConversation if redis.is_command(content) else Conversation
            return kind(sock, address)
    return None


def _is_waking_a_loop() -> bool:
    """On Windows, an event loop's own pair of sockets is a TCP connection."""
    return any(frame.f_code.co_name == "_write_to_self" for frame in outward(sys._getframe()))


def _has_data(sock: socket.socket) -> bool:
    return is_readable(sock.fileno())


def _port_of(address: Any) -> object:
    return address[1] if isinstance(address, tuple) else address
