"""A program: listens on a port of a sandbox's loopback, and hands the socket to its parent.

It is a process of its own because only a process with one thread may enter a user namespace.
Arguments: a process in the sandbox, the port, and the descriptor of a Unix socket to the parent.
"""

import ctypes
import fcntl
import os
import socket
import sys

_NS_GET_USERNS = 0xB701


def main(pid: int, port: int, parent: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    if os.path.samestat(os.fstat(network), os.stat("/proc/self/ns/net")):
        sys.exit("that process is not in a sandbox")
    libc = ctypes.CDLL(None, use_errno=True)
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network):
        if libc.setns(namespace, 0):
            sys.exit(os.strerror(ctypes.get_errno()))
    listener = socket.create_server(("127.0.0.1", port))
    socket.send_fds(socket.socket(fileno=parent), [b"1"], [listener.fileno()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
