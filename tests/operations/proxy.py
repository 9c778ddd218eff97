"""A TCP proxy on loopback that can go silent, slow down, break off, or lead somewhere else."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """Passes each piece of a connection through `on_request` or `on_answer`.

    They get the `Link` and the piece, and return the bytes to pass on.
    """

    def __init__(self, port):
        self.upstream = port
        self.on_request = self.on_answer = lambda _link, piece: piece
        self.links = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            link = Link(client, socket.create_connection(("127.0.0.1", self.upstream)))
            self.links.append(link)
            for ends in ((link.client, link.server), (link.server, link.client)):
                threading.Thread(target=self.pump, args=(link, *ends), daemon=True).start()

    def pump(self, link, source, target):
        source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while piece := source.recv(16384):
                piece = (self.on_request if source is link.client else self.on_answer)(link, piece)
                if not link.is_silent:
                    target.sendall(piece)
        if not link.is_silent:
            link.cut()


class Link:
    """One connection. A silent one stays open at both ends, and passes nothing."""

    def __init__(self, client, server):
        self.client, self.server, self.is_silent = client, server, False

    def cut(self):
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
