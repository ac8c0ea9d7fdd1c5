"""Runs a command beside a small internet: a name server, and web servers on ports 80 and 443.

It must be started in a network namespace and a mount namespace of its own.
Usage: internet.py FOLDER CERTIFICATE KEY COMMAND...; it leaves what it saw in FOLDER/seen.json.
"""

import json
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

from broker.outside import Outside

PUBLIC, PRIVATE = "192.0.2.10", "10.1.2.3"
ADDRESSES = {"inner.cdn.example": PRIVATE, "self.cdn.example": "127.0.0.1"}
TYPE_A = b"\0\1"


class NameServer(socketserver.BaseRequestHandler):
    def handle(self):
        query, server = self.request
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode())
            at += 1 + length
        name = ".".join(labels)
        self.server.names.add(name)
        address = socket.inet_aton(ADDRESSES.get(name, PUBLIC))
        count = int(query[at + 1 : at + 3] == TYPE_A)
        head = query[:2] + struct.pack("!5H", 0x8180, 1, count, 0, 0)
        answer = struct.pack("!3HIH", 0xC00C, 1, 1, 60, 4) + address
        server.sendto(head + query[12 : at + 5] + answer * count, self.client_address)


def main(folder, certificate, key, *command):
    links = subprocess.check_output(["ip", "link", "show", "up"])
    assert not links, "this is not a new network namespace"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for address in (PUBLIC, PRIVATE):
        subprocess.run(["ip", "address", "add", address, "dev", "lo"], check=True)
    for name, text in {
        "resolv.conf": f"nameserver {PUBLIC}",
        "nsswitch.conf": "hosts: dns",
    }.items():
        Path(folder, name).write_text(text + "\n")
        subprocess.run(["mount", "--bind", Path(folder, name), f"/etc/{name}"], check=True)
    names = socketserver.UDPServer((PUBLIC, 53), NameServer)
    names.names = set()
    threading.Thread(target=names.serve_forever, daemon=True).start()
    with Outside((certificate, key), ("", 443)) as secure, Outside(None, ("", 80)) as plain:
        status = subprocess.run(command, check=False).returncode
    seen = {
        "lookups": sorted(names.names),
        "connections": secure.connections + plain.connections,
        "requests": [request.headers for request in secure.seen + plain.seen],
    }
    Path(folder, "seen.json").write_text(json.dumps(seen))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
