"""The least that a control socket can do: `echo.py ENDPOINT` unpacks each request and replies."""

import sys

import msgpack
import zmq


def echo(endpoint: str) -> None:
    socket = zmq.Context().socket(zmq.ROUTER)
    socket.bind(endpoint)
    while True:
        client, body = socket.recv_multipart()
        msgpack.unpackb(body)
        socket.send_multipart([client, msgpack.packb({"ok": True})])


if __name__ == "__main__":
    echo(sys.argv[1])
