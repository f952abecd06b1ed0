# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The lines and records that the contract promises, spelt out."""

ERROR_COUNTERS = [
    "SymbolErrorCounter", "LinkErrorRecoveryCounter", "LinkDownedCounter",
    "PortRcvErrors", "PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors",
    "PortXmitDiscards", "PortXmitConstraintErrors", "PortRcvConstraintErrors",
    "LocalLinkIntegrityErrors", "ExcessiveBufferOverrunErrors", "VL15Dropped"]
SYMBOL = "SymbolErrorCounter"


def cable(port, peer):
    return f"node {port}" + (f" connected to {peer}" if peer else "")


def error_line(port, peer, counter, amount, *tags):
    code = 0x5431 + (ERROR_COUNTERS + ["XmitWait"]).index(counter)
    return (f"perfmgr_log_errors: ERR {code:X}: {counter} : {amount} : "
            + cable(port, peer) + "".join(f" [{tag}]" for tag in tags))


def errors(port, peer, *flags, **delta):
    """The lines and the event for one reading."""
    lines = [error_line(port, peer, counter, delta[counter], *flags)
             for counter in ERROR_COUNTERS if counter in delta]
    return lines, {"type": "errors", "port": port.json,
                   "peer": peer and peer.json, "delta": delta,
                   "flags": list(flags)}


def link(event, port, peer, rate=None, was=None, reason=None, **could_be):
    """The line and the event for one change of a cable."""
    line = f"LINK {event.upper()}: {cable(port, peer)}"
    record = {"type": "link", "event": event, "port": port.json,
              "peer": peer.json}
    if rate:
        line += f" : {rate}"
        record["width"], record["speed"] = rate.split()
    if was:
        line += f" (was {was})"
        record["was"] = was.json
    if reason:
        line += f" (Could be {' '.join(could_be.values())})"
        record.update(could_be=could_be, reason=reason)
    return [line], record


def told(sm, *expected):
    """Asserts that exactly this, in any order, is new in log and socket."""
    events = sm.events()
    assert sorted(sm.lines()) == sorted(
        line for lines, _ in expected for line in lines)
    wanted = [event for _, event in expected if event]
    assert len(events) == len(wanted), events
    for event in wanted:
        assert event in events


def swept(sm, *expected):
    sm.sweep()
    told(sm, *expected)


def rediscovered(sm, *expected):
    sm.rediscover()
    told(sm, *expected)


def port_record(sm, port):
    guid = port.json["guid"]
    return next(record for record in sm.client.ask("ports", guids=[guid])
                if record["port"] == port.json)


def error_totals(sm, port):
    return {name: value for name, value in port_record(sm, port)["total"]
            .items() if name in ERROR_COUNTERS}


def still_works(sm, port, amount=7):
    """OpenSM still routes and sweeps, and an error is counted exactly."""
    sm.rediscover()
    sm.sweep()
    sm.sweep()  # a new node is first read in its second
    sm.events()
    before = error_totals(sm, port).get("PortRcvErrors", 0)
    sm.sim.set(port, PortRcvErrors=before + amount)
    sm.sweep()
    assert sm.events() == [errors(port, port.peer, PortRcvErrors=amount)[1]]
    assert error_totals(sm, port)["PortRcvErrors"] == before + amount
