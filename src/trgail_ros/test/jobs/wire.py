"""One host's end of a cable that loses and delays packets. Run it in a new network namespace.

Not every kernel has netem, so packets pass through a TUN device and an inherited socket.
"""

import asyncio
import fcntl
import os
import random
import socket
import struct
import subprocess
import sys
from contextlib import suppress

TUNSETIFF = 0x400454CA
IFF_TUN_WITHOUT_HEADER = 0x1001
SO_SNDBUFFORCE = 32
MTU = 1500


def main(descriptor, address, loss, delay):
    cable = socket.socket(fileno=int(descriptor))
    device = os.open("/dev/net/tun", os.O_RDWR)
    cable.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 2**24)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", b"wire", IFF_TUN_WITHOUT_HEADER))
    for line in (
        "link set lo up",
        f"link set wire mtu {MTU} txqueuelen 5000 up",
        f"address add {address}/24 dev wire",
        "route add default dev wire",
    ):
        subprocess.run(["ip", *line.split()], check=True)
    loop = asyncio.new_event_loop()
    rng = random.Random(address)

    def send(packet):
        with suppress(OSError):
            cable.send(packet, socket.MSG_DONTWAIT)

    def carry():
        packet = os.read(device, MTU)
        if rng.random() >= float(loss):
            loop.call_later(float(delay), send, packet)

    loop.add_reader(device, carry)
    loop.add_reader(cable, lambda: os.write(device, cable.recv(MTU)))
    print("ready", flush=True)
    loop.run_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
