"""Opens a report in Chromium, and prints what the browser makes of it.

A second argument names a screenshot to take.
"""

import html
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROBE = """<script>
const labels = [...document.querySelectorAll('#timeline text')].map(e => e.getBoundingClientRect());
const collide = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const facts = [
  'elements ' + [...new Set([...document.body.querySelectorAll('*')].map(e => e.localName))].sort(),
  'collisions ' + labels.filter(a => labels.some(b => a !== b && collide(a, b))).length,
  'overflow ' + (document.documentElement.scrollWidth > innerWidth),
  'timeline ' + Math.round(document.getElementById('timeline').getBoundingClientRect().height),
  ...[...document.querySelectorAll('h1, p, .key > span, #timeline text, tr')].map(
    e => e.innerText ?? e.textContent)];
document.body.textContent = facts.join('\\n');
</script>"""


def browse(page, *flags):
    with tempfile.TemporaryDirectory() as profile:
        command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
        command += ["--disable-background-networking", "--disable-component-update"]
        command += ["--disable-sync", f"--user-data-dir={profile}", "--window-size=1040,900"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        return subprocess.run(
            [*command, *flags, page.as_uri()], capture_output=True, text=True, check=True
        ).stdout


page = Path(sys.argv[1]).resolve()
probed = page.with_suffix(".probed.html")
probed.write_bytes(page.read_bytes() + PROBE.encode())
print(html.unescape(re.search(r"<body>(.*)</body>", browse(probed, "--dump-dom"), re.DOTALL)[1]))
if sys.argv[2:]:
    browse(page, f"--screenshot={sys.argv[2]}")
