import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from dynseg_lab.core import limits

READ_UNDER_A_CAP = """
import resource, sys, time
import numpy as np, psutil
import dynseg_lab as dl, dynseg_lab.io.tables, dynseg_lab.video.lips
cap = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
huge = np.broadcast_to(np.int8(0), (900_000, 9_000))
for source in [*sys.argv[1:], huge]:
    started = time.process_time()
    try:
        dl.read_recording(source) if isinstance(source, str) else dl.mend_gaps(source, 1)
    except dl.InputError as error:
        print(time.process_time() - started < 2, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_input_past_a_limit_is_refused_quickly_under_a_memory_cap(tmp_path):
    with (tmp_path / "1-bytes.csv").open("wb") as file:
        file.truncate(limits.MAX_TABLE_BYTES + 1)
    (tmp_path / "2-rows.csv").write_bytes(b"1.5\n" * 8 * limits.MAX_FRAMES)
    (tmp_path / "3-columns.csv").write_bytes(b"1," * 5_000_000 + b"1")
    with (tmp_path / "4-header.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 4)}
        )
    (tmp_path / "5-images").mkdir()
    Image.new("1", (9000, 9000)).save(tmp_path / "5-images" / "0.png")
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *sorted(tmp_path.iterdir())]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    expected = ["TABLE_BYTES", "FRAMES", "CHANNELS", "FRAMES", "PIXELS", "VALUES"]
    for line, name in zip(lines, expected, strict=True):
        assert line.startswith("True")
        assert f"the limit is {getattr(limits, f'MAX_{name}'):,}" in line
