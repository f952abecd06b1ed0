# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The files that ibdiagnet would leave of one of our fabrics."""
import time
from pathlib import Path
from typing import Any, Iterator

from .topology import Node, Port, Topology

DATE, TIME = "2026-03-01 15:00:00 CET +0100", 1772373600
WIDTHS = {"1": 1, "2": 16, "4": 2}
SPEEDS = {"QDR": 4, "FDR10": 0x10000, "FDR": 0x100, "EDR": 0x204, "HDR": 0x400,
          "NDR": 0x804, "XDR": 0x1000000}
ERRORS = ["SymbolErrorCounter", "LinkErrorRecoveryCounter",
          "LinkDownedCounter", "PortRcvErrors", "PortXmitDiscards",
          "LocalLinkIntegrityErrors", "ExcessiveBufferOverrunErrors"]
COUNTERS = [*ERRORS, *(name + "Ext" for name in ERRORS), "PortXmitData",
            "PortXmitDataExtended", "PortUniCastXmitPkts"]


def guid(node: Node) -> str:
    return f"{node.guid:#018x}"


class Run:
    """Every link is sound, and every device has been up for a day. A test
    changes the cells of `sections`, or takes a section away."""

    def __init__(self, fabric: Topology, directory: Path) -> None:
        self.fabric, self.directory = fabric, directory
        self.path = directory / "ibdiagnet2.db_csv"
        self.sections: dict[str, dict[Any, dict]] = {
            "RUN_INFO": {0: {"Date": f'"{DATE}"', "Args": '""'}},
            "NODES": {n: self.node_row(n) for n in fabric.nodes},
            "PORTS": {p: self.port_row(p) for p in [
                *(n[0] for n in fabric.nodes if n.is_switch), *self.ends()]},
            "LINKS": {p: {"NodeGuid1": guid(p.node), "PortNum1": p.num,
                          "NodeGuid2": guid(p.peer.node),
                          "PortNum2": p.peer.num}
                      for p in self.ends() if p.id < p.peer.id},
            "SM_INFO": {0: {"NodeGUID": guid(fabric.admin1), "PortNumber": 1,
                            "PortGUID": hex(fabric.admin1.guid + 1),
                            "SmState": 3, "Priority": 12}},
            "PM_INFO": {p: self.counter_row(p) for p in self.ends()},
            "PM_DELTA": {p: self.counter_row(p) for p in self.ends()},
            "NODES_INFO": {n: {
                "NodeGUID": guid(n), "HWInfo_technology": 4,
                "HWInfo_UpTime": hex(86400), "FWInfo_PSID": "MT_0000000001",
                "FWInfo_Extended_Major": "0x1c", "FWInfo_Extended_Minor": 40,
                "FWInfo_Extended_SubMinor": "0x3e8"} for n in fabric.nodes},
            "INDEX_TABLE": {0: {"Name": "NODES", " Offset": " 70"}}}

    def ends(self) -> Iterator[Port]:
        return (node[num] for node in self.fabric.nodes for num in node.cables)

    def node_row(self, node: Node) -> dict:
        return {"NodeDesc": f'"{node.name}"', "NumPorts": node.ports,
                "NodeType": 1 + node.is_switch, "SystemImageGUID": guid(node),
                "NodeGUID": guid(node), "DeviceID": node.device,
                "VendorID": 713}

    def port_row(self, port: Port) -> dict:
        node = port.node
        width, speed = node.cables.get(port.num, (0, "4xQDR"))[1].split("x")
        has_address = not (node.is_switch and port.num)
        return {
            "NodeGuid": guid(node), "PortNum": port.num,
            "PortGuid": hex(node.guid + has_address * port.num),
            "LID": has_address * (self.fabric.nodes.index(node) + 1),
            "PortState": 4, "PortPhyState": 5, "FECActv": 4,
            **{f"LinkWidth{k}": WIDTHS[width] for k in ("Actv", "En", "Sup")},
            **{f"LinkSpeed{k}": SPEEDS[speed] for k in ("Actv", "En", "Sup")}}

    def counter_row(self, port: Port) -> dict:
        return {"NodeGUID": guid(port.node), "PortNumber": port.num,
                **dict.fromkeys(COUNTERS, 0)}

    def set(self, section: str, row: Any, **cells: object) -> None:
        self.sections[section][row].update(cells)

    def postpone(self, seconds: int) -> None:
        """It is so much later, and no device has restarted."""
        self.set("RUN_INFO", 0, Date=time.strftime(
            '"%F %T UTC +0000"', time.gmtime(TIME + seconds)))
        for row in self.sections["NODES_INFO"].values():
            row["HWInfo_UpTime"] = 86400 + seconds

    def add_column(self, heading: str) -> None:
        for name in "PM_INFO", "PM_DELTA":
            for row in self.sections[name].values():
                row[heading] = 0

    def flag(self, section: str, port: Port, event: str, summary: str) -> None:
        """Adds a row to one of ibdiagnet's own checks."""
        rows = self.sections.setdefault(section, {})
        rows[len(rows)] = {
            "Scope": "PORT", "NodeGUID": guid(port.node), "PortGUID": "0x00",
            "PortNumber": port.num, "EventName": event,
            "Summary": f'"{summary}"'}
        self.sections["INDEX_TABLE"] = self.sections.pop("INDEX_TABLE")

    def __str__(self) -> str:
        lines = ["# INDEX_TABLE offset: 0, line: 0", ""]
        for name, rows in self.sections.items():
            table = [*list(rows.values())[:1],
                     *(row.values() for row in rows.values())]
            lines += [f"START_{name}",
                      *(",".join(map(str, row)) for row in table),
                      f"END_{name}", ""]
        return "\n".join(lines)

    def write(self) -> Path:
        self.path.write_text(str(self))
        return self.path

    def write_rates(self, rates: dict[Port, str], date: str = DATE,
                    kinds: str = "Raw Effective Symbol") -> Path:
        """Each as "raw : effective : symbol". The other ports' are blank."""
        path = self.path.with_suffix(".net_dump_ext")
        blank = " : ".join("" for _ in kinds.split())
        path.write_text(
            f"# Running timestamp : {date}\n\nTy : # : #IB : GUID : LID : Sta"
            " : PhysSta : LWA : LSA : Conn LID (#) : FEC mode : RTR : "
            + "".join(f"{kind} BER : " for kind in kinds.split())
            + "Symbol Err : Effective Err : Node Desc\n" + "".join(
                f"{'SW' if p.node.is_switch else 'CA'} : 1/1/1 : {p.num:<3}: "
                f"{guid(p.node)} : 7 (0x7 ) : ACT : LINK UP : 4x : 100 : 9 (1)"
                f" : RS_FEC_544_514 : NO-RTR : {rates.get(p, blank)} :  :  "
                f': "{p.node.name}"\n' for p in self.ends()))
        return path
