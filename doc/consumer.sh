#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# Prints each error that the plugin still holds, and then each new one.
echo '{"id":1,"op":"subscribe","types":["errors"],"since":0}' |
	socat -t 1000000000 - "UNIX-CONNECT:${1:-/run/ibwatch/ibwatch.sock}" |
	jq --unbuffered -r '
		def named: if . then "\(.name) port \(.num)" else "unknown" end;
		select(.type == "errors")
		| "\(.port | named) to \(.peer | named): \(.delta) \(.flags)"'
