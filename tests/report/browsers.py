"""Headless Chromium and Firefox, with their background traffic off."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox writes into the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
}


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        assert not os.environ.get("CI"), "CI needs Chromium on PATH"
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def firefox(profile):
    """A function that sends a command by Marionette, since Playwright cannot drive Debian's Firefox."""
    program = shutil.which("firefox-esr")
    if program is None:
        pytest.skip("firefox-esr is not on PATH")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with socket.create_connection(("127.0.0.1", _port(profile, process)), 60) as connection:
            stream = connection.makefile("rb")

            def send(name, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                connection.sendall(b"%d:%b" % (len(message), message))
                *_, error, result = _received(stream)
                assert error is None, error
                return result.get("value")

            _received(stream)  # its greeting
            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait()


def _port(profile, process):
    file, deadline = profile / "MarionetteActivePort", time.monotonic() + 60
    while not (file.exists() and file.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(file.read_text())


def _received(stream):
    """A message is its length, a colon, and JSON."""
    length = b""
    while (digit := stream.read(1)).isdigit():
        length += digit
    return json.loads(stream.read(int(length)))
