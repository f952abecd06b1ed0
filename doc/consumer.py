#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import json
import socket
import sys

plugin = socket.socket(socket.AF_UNIX)
plugin.connect(sys.argv[1] if sys.argv[1:] else "/run/ibwatch/ibwatch.sock")
plugin.sendall(b'{"id":1,"op":"subscribe","types":["errors"],"since":0}\n')
for e in map(json.loads, plugin.makefile("rb")):
    if e["type"] == "errors":
        print(e["port"], "to", e["peer"], e["delta"], e["flags"], flush=True)
