"""Installs the lowest version of each dependency that pyproject.toml allows."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
floors = [re.sub(r",.*", "", requirement).replace(">=", "==") for requirement in project["dependencies"]]
subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *floors], check=True)
