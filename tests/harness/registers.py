# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""NVIDIA's registers for tests/plugins/wiretap.c. Each field is placed by its
name in mstflint's descriptions, so that no offset here is our own."""
import functools
import shutil
import struct
from pathlib import Path
from typing import Optional, Union
from xml.etree import ElementTree

from .poller import Poller
from .topology import Node, Port

SIZE = 220
PPCNT, PDDR, PCAM, MGIR = 0x5008, 0x5031, 0x507f, 0x9020
PMLP, PLIB = 0x5002, 0x500a
BAD_PARAMETER = b"\0\x1c"
FEATURES = {"counts": 0, "pages": 43, "symbol": 51, "effective": 54,
            "microwatts": 66}
Value = Union[int, str]


@functools.cache
def layouts(kind: str) -> dict:
    share = Path(shutil.which("mstreg")).parents[1] / "share/mstflint"
    root = ElementTree.parse(
        share / f"prm_dbs/{kind}/ext/register_access_table.adb").getroot()
    return {node.get("name"): {f.get("name"): f for f in node.iter("field")}
            for node in root.iter("node")}


def bits(text: str) -> int:
    whole, _, part = text.partition(".")
    return 8 * int(whole or "0", 16) + int(part or "0")


def place(kind: str, layout: str, name: str) -> tuple[int, int]:
    """The first bit of a field, from the top of the first byte; and its
    size. The descriptions count from the bottom of each word."""
    field = layouts(kind)[layout + "_ext"][name]
    at, size = bits(field.get("offset")), bits(field.get("size"))
    return at if size >= 32 else at - at % 32 + 32 - at % 32 - size, size


def pack(kind: str, layout: str, start: int = 0, **values: Value) -> int:
    """A register as one number. `start` is the layout's first bit in it."""
    number = 0
    for name, value in values.items():
        if name + "_low" in layouts(kind)[layout + "_ext"]:
            number |= pack(kind, layout, start, **{
                name + "_high": value >> 32, name + "_low": value})
            continue
        at, size = place(kind, layout, name)
        if isinstance(value, str):
            value = int.from_bytes(
                value.encode("latin-1").ljust(size // 8), "big")
        number |= value % 2**size << 8 * SIZE - start - at - size
    return number


def field_of(data: bytes, layout: str, name: str) -> int:
    at, size = place("switch", layout, name)
    return int.from_bytes(data[:SIZE], "big") >> 8 * SIZE - at - size & (
        2**size - 1)


def chip_port(port: Port) -> int:
    """Our switches number theirs backwards, and use only even numbers."""
    return 2 * (port.node.ports + 1 - port.num) if port.node.is_switch else 1


class Registers:
    """Nothing answers until it is described here."""

    def __init__(self, poller: Poller) -> None:
        self.sim, self.directory = poller.sim, poller.directory / "rules.d"
        self.directory.mkdir(exist_ok=True)
        self.refuses_pnat: set[Node] = set()

    @functools.cache
    def lid(self, node: Node) -> int:
        return int(self.sim.lid(node[1]))

    def put(self, node: Node, register: int, num: int, page: int,
            content: Union[int, bytes], pnat: int = 0) -> None:
        if isinstance(content, int):
            content = content.to_bytes(SIZE, "big")
        new = self.directory / "new"
        new.write_bytes(content)
        new.rename(new.with_name(
            f"{self.lid(node)}-{register:x}-{num}-{pnat}-{page}"))

    def general_info(self, node: Node, uptime: int = 1000,
                     firmware: tuple = (28, 40, 1000), psid: str = "MT_0838",
                     is_old: bool = False, device: int = 0x1021) -> None:
        """mstflint does not describe this one, so a test has vendstat read
        it. Offsets count from the packet's start."""
        mad = bytearray(256)
        struct.pack_into(">H", mad, 34, device)
        struct.pack_into(">I", mad, 60, uptime)
        struct.pack_into("16s", mad, 80, psid.encode("latin-1"))
        if is_old:
            struct.pack_into("3B", mad, 65, *firmware)
        else:
            struct.pack_into(">3I", mad, 100, *firmware)
        struct.pack_into(">I", mad, 160, 1 << 20)  # it has registers
        self.put(node, 0, 0, 0, bytes(mad[32:]))

    def device(self, node: Node, technology: int = 4,
               without: tuple = ()) -> None:
        mask = sum(1 << bit for name, bit in FEATURES.items()
                   if name not in without)
        self.general_info(node)
        for num in range(1, node.ports + 1) if node.is_switch else ():
            self.put(node, PLIB, 2 * num - 1, 0, BAD_PARAMETER)
            self.put(node, PLIB, chip_port(node[num]), 0,
                     pack("switch", "plib_reg", ib_port=num))
        self.put(node, PCAM, 0, 0,
                 pack("hca", "pcam_reg", feature_cap_mask=mask))
        self.put(node, MGIR, 0, 0,
                 pack("switch", "mgir_hardware_info", technology=technology))

    def page(self, port: Port, register: int, page: int, layout: str,
             **values: Value) -> None:
        kind = "switch" if port.node.is_switch else "hca"
        start, _ = place(kind, *(("ppcnt_reg", "counter_set")
                                 if register == PPCNT
                                 else ("pddr_reg", "page_data")))
        content = pack(kind, layout, start, **values)
        if port.node.is_switch and port.node not in self.refuses_pnat:
            self.put(port.node, register, port.num, page, content, pnat=1)
        self.put(port.node, register, chip_port(port), page, content)

    def lanes(self, port: Port, tx: range, rx: Optional[range] = None) -> None:
        content = pack("switch", "pmlp_reg", width=len(tx), rxtx=bool(rx))
        start, _ = place("switch", "pmlp_reg", "lane_module_mapping")
        for i, lane in enumerate(tx):
            content |= pack("switch", "lane_2_module_mapping", start + 32 * i,
                            tx_lane=lane, rx_lane=rx[i] if rx else 0)
        self.put(port.node, PMLP, chip_port(port), 0, content)

    def counts(self, port: Port, **values: int) -> None:
        self.page(port, PPCNT, 0, "phys_layer_stat_cntrs", **values)

    def module(self, port: Port, **values: Value) -> None:
        self.page(port, PDDR, 3, "pddr_module_info", **values)

    def operation(self, port: Port, state: int = 3, fec: int = 12) -> None:
        self.page(port, PDDR, 0, "pddr_operation_info_page",
                  phy_mngr_fsm_state=state, fec_mode_active=fec)

    def last_down(self, port: Port, **values: int) -> None:
        self.page(port, PDDR, 6, "pddr_link_down_info_page", **values)

    def sound(self, port: Port, serial: str = "MT2119VS00001") -> None:
        self.counts(port, time_since_last_clear=1, phy_received_bits=1)
        self.module(port, vendor_name="Mellanox", vendor_pn="MCP1650-H002E26",
                    vendor_sn=serial, cable_type=3, cable_length=2)
        self.lanes(port, range(4))
        self.operation(port)
        self.last_down(port)
