"""The least that a Python program can do: `relay.py ENDPOINT PORT...` publishes each port's bytes."""

import os
import select
import sys

import zmq


def relay(endpoint: str, *ports: str) -> None:
    socket, poll = zmq.Context().socket(zmq.PUB), select.epoll()
    socket.sndhwm = 0
    topics = {os.open(port, os.O_RDONLY | os.O_NOCTTY): b"%d" % number for number, port in enumerate(ports)}
    for fd in topics:
        poll.register(fd, select.EPOLLIN)
    socket.bind(endpoint)
    while True:
        for fd, _ in poll.poll():
            socket.send(topics[fd], zmq.SNDMORE)
            socket.send(os.read(fd, 4096))


if __name__ == "__main__":
    relay(*sys.argv[1:])
