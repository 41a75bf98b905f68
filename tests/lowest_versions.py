"""Writes setup.cfg's lower bounds to a file as pins, for `tox -e lowest`."""

import re
import sys
from pathlib import Path

declared = (Path(__file__).parent.parent / "setup.cfg").read_text()
pins = re.findall(r"([A-Za-z][\w-]*)>=([\d.]+)", declared)
Path(sys.argv[1]).write_text("".join(f"{name}=={version}\n" for name, version in pins))
