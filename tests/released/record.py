"""Records what the tests here expect, from whichever `scout_gym` is first on the path.

The files hold commit fdd12a5. Never record again to make a test pass: a failure means that users' programs
or results would change. To pin more, point `surface.TABLES` to where that commit has its tables, and record
from a checkout of it:

    PYTHONPATH=CHECKOUT python tests/released/record.py
"""

import json
from pathlib import Path

import behaviour
import numpy as np
import surface

folder = Path(__file__).parents[1] / "data" / "released"
sections = [
    f'"{name}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items()) + "\n}"
    if isinstance(part, dict)
    else f'"{name}": {json.dumps(part)}'
    for name, part in surface.describe().items()
]
(folder / "surface.json").write_text("{\n" + ",\n".join(sections) + "\n}\n")
arrays = {f"{name}:{k}": v for name, record in behaviour.RECORDINGS.items() for k, v in record().items()}
np.savez_compressed(folder / "behaviour.npz", **arrays)
