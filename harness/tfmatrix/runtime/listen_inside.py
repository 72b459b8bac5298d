"""A program: listens on ports of sandboxes' loopbacks, and hands the sockets to its parent.

It is a process of its own because only a process with one thread may enter a user namespace.
Its input is a Unix socket, on which each message names a process in a sandbox and a port.
"""

import ctypes
import fcntl
import os
import socket

_NS_GET_USERNS = 0xB701


def listener_in(pid: int, port: int) -> socket.socket:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    if os.path.samestat(os.fstat(network), os.stat("/proc/self/ns/net")):
        raise OSError("that process is not in a sandbox")
    libc = ctypes.CDLL(None, use_errno=True)
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network):
        if libc.setns(namespace, 0):
            raise OSError(os.strerror(ctypes.get_errno()))
    return socket.create_server(("127.0.0.1", port))


def main(parent: socket.socket) -> None:
    while asked := parent.recv(64):
        if child := os.fork():  # a process cannot leave the namespaces that it has entered
            if os.waitpid(child, 0)[1]:
                parent.send(b"its helper was killed")
            continue
        try:
            with listener_in(*map(int, asked.split())) as listener:
                socket.send_fds(parent, [b"listening"], [listener.fileno()])
        except OSError as error:
            parent.send(str(error).encode())
        os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=0))
