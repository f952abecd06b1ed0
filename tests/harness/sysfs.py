# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A host's InfiniBand devices, as tests/plugins/sysfs.c shows them."""
from pathlib import Path

STATES = {"active": ("4: ACTIVE", "5: LinkUp"),
          "init": ("2: INIT", "5: LinkUp"),
          "down": ("1: DOWN", "2: Polling")}


class Sysfs:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.umads: dict[tuple[str, int], int] = {}
        self.write("infiniband_mad", abi_version=5)

    def write(self, directory: str, **files: object) -> None:
        (self.root / directory).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (self.root / directory / name).write_text(f"{value}\n")

    def port(self, device: str, state: str, num: int = 1, guid: int = 0,
             takes_smps: bool = True, virtual: bool = False,
             link_layer: str = "InfiniBand", p_keys: tuple = (0xffff,)) -> int:
        """Adds or changes a port, and returns the N of its umadN."""
        umad = self.umads.setdefault((device, num), len(self.umads) + 1)
        text = f"0002:c903:00cc:{guid or umad:04x}"
        port = f"infiniband/{device}/ports/{num}"
        self.write(f"infiniband/{device}", node_type="1: CA", node_guid=text,
                   sys_image_guid=text)
        self.write(port, lid_mask_count=0, sm_lid=1, sm_sl=0, lid=1,
                   state=STATES[state][0], phys_state=STATES[state][1],
                   rate="100 Gb/sec (4X EDR)", link_layer=link_layer,
                   cap_mask="0x0" if takes_smps else "0x400")
        self.write(f"{port}/gids", **{"0": "fe80:0000:0000:0000:" + text})
        self.write(f"{port}/pkeys",
                   **{str(i): hex(key) for i, key in enumerate(p_keys)})
        self.write(f"infiniband_mad/umad{umad}", ibdev=device, port=num)
        if virtual:
            self.write(f"infiniband/{device}/device/physfn")
        return umad
