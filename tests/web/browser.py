"""Drives the page in headless Chromium, as a user would. The tests and the benchmark share it."""

import json
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


class Browser:
    def __init__(self, page: Path, logs_requests: bool = True) -> None:
        options = webdriver.ChromeOptions()
        # No name resolves, so the browser's own services reach nothing either.
        for option in (
            "--headless=new",
            "--no-sandbox",
            "--window-size=1200,900",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ):
            options.add_argument(option)
        if logs_requests:
            options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.driver.set_script_timeout(120)
        self.address = page.resolve().as_uri()

    def open(self, view: str = "") -> None:
        self.driver.get("about:blank")
        self.load(self.address + view)

    def load(self, address: str) -> None:
        self.driver.get(address)
        # On a busy machine, Chromium 150's driver can return before the page's script has run.
        self.wait_for("nav [aria-current]")

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        return [one.text for one in self.driver.find_elements("css selector", selector)]

    def wait_for(self, selector: str) -> Any:
        return WebDriverWait(self.driver, 20, 0.01).until(lambda _: self.find(selector))

    def answer(self, view: str = "explain") -> Any:
        return self.wait_for(f"#{view}-output .result:not([hidden]), #{view}-output [role=status].error")

    def press(self, key: str, command: str) -> None:
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": key, "modifiers": 2, "commands": [command] if kind == "keyDown" else []}
            self.driver.execute_cdp_cmd("Input.dispatchKeyEvent", event)

    def paste(self, selector: str, text: str) -> None:
        """Through the browser's clipboard."""
        self.find(selector).click()
        self.driver.execute_script("copyText(arguments[0], document.createElement('button'))", text)
        self.press("a", "selectAll")
        self.press("v", "paste")

    def clipboard(self) -> str:
        self.driver.execute_script("document.body.appendChild(element('textarea', {id: 'clipboard'})).focus()")
        self.press("v", "paste")
        script = "const area = byId('clipboard'); area.remove(); return area.value"
        return str(self.driver.execute_script(script))

    def drop(self, *paths: Path) -> None:
        data = {"items": [], "files": [str(path.resolve()) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 200, "data": data})

    def requests(self) -> list[str]:
        """The addresses that were asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
