"""Each benchmark is a module here whose `run(data)` prints its figures as they come, and returns them."""

import importlib
import json
import pkgutil
import sys
from pathlib import Path

names = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name[0] != "_"]
if len(sys.argv) not in (2, 3) or sys.argv[1] not in names:
    sys.exit(f"usage: python -m scripts.bench {{{','.join(names)}}} [DATA_FOLDER, or for upkeep a SIZE]")
data: Path | int | None = None
if len(sys.argv) == 3 and sys.argv[1] == "upkeep":
    data = (
        int(sys.argv[2]) if sys.argv[2].isdecimal() else sys.exit(f"{sys.argv[2]} is not a number of files")
    )
elif (
    len(sys.argv) == 3
    and not (data := Path(sys.argv[2])).is_dir()
    and not (sys.argv[1] == "changes" and data.is_file())
):
    sys.exit(f"{data} is not a folder")
sys.stdout.reconfigure(line_buffering=True)
print(json.dumps(importlib.import_module(f"scripts.bench.{sys.argv[1]}").run(data), ensure_ascii=False))
