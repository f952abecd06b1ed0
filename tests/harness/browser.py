# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Headless Chromium, and the page in it."""
import base64
import os
import shutil
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .daemon import Daemon
from .process import wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
         "--window-size=1400,900"]


def chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.ignore_local_proxy_environment_variables()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                            options=options)


class Page:
    def __init__(self, driver: webdriver.Chrome) -> None:
        self.driver = driver
        self.resize(1400)
        self.set_medium("screen")

    def resize(self, width: int, height: int = 900) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1,
            "mobile": False})

    def open(self, daemon: Daemon, address: str = "") -> "Page":
        self.driver.get("about:blank")
        self.driver.get(f"http://{daemon.address}/{address}")
        wait_for(lambda: self.texts("#verdict") != ["Loading"], "a verdict")
        return self

    def leave(self) -> None:
        self.driver.get("about:blank")
        faults = [entry for entry in self.driver.get_log("browser")
                  if entry["source"] != "network"]
        if faults:
            raise AssertionError(faults)

    def each(self, selector: str, expression: str) -> list:
        """The expression's value for each element `e` that can be seen."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".filter(e => !e.closest('[hidden]')).map(e => {expression})",
            selector)

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "e.textContent")

    def shows(self, selector: str, words: str) -> None:
        try:
            wait_for(lambda: any(words in t for t in self.texts(selector)))
        except TimeoutError:
            raise AssertionError(
                f"no {words} in {self.texts(selector)}") from None

    def find(self, selector: str) -> Any:
        return wait_for(lambda: self.driver.find_elements(
            "css selector", selector), selector)[0]

    def search(self, words: str) -> None:
        self.find("#search").clear()
        self.find("#search").send_keys(words)

    def press(self, *keys: str) -> None:
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def print(self) -> bytes:
        """Returns the PDF, and leaves the page as it looks on paper."""
        self.set_medium("print")
        pdf = self.driver.execute_cdp_cmd("Page.printToPDF", {})["data"]
        return base64.b64decode(pdf)

    def set_medium(self, medium: str) -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"media": medium})

    @property
    def focus(self) -> str:
        return self.driver.switch_to.active_element.text

    @property
    def address(self) -> str:
        return self.driver.execute_script("return location.hash")
