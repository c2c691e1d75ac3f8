import zipfile

import numpy as np
import pytest

from scout_gym import ScoutError, _arrays
from scout_gym._arrays import read_arrays, write_arrays


@pytest.mark.parametrize("compress", [False, True])
def test_a_file_reads_back_whole_and_any_damage_is_refused_or_harmless(tmp_path, compress):
    path, arrays = tmp_path / "é.npz", {"a/b": np.arange(6.0).reshape(2, 3), "name": np.array("text")}
    write_arrays(path, 3, arrays, compress=compress)
    np.testing.assert_equal(read_arrays(path, 3, ""), arrays)
    whole, messages = path.read_bytes(), []
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x49]) + whole[place + 1 :])
        try:
            read_arrays(path, 3, "Try again.")
        except ScoutError as refusal:
            messages.append(str(refusal))
    assert len(messages) > len(whole) / 2
    assert all("é.npz" in message and message.endswith("Try again.") for message in messages)


def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    write_arrays(path := tmp_path / "big.npz", 1, {"zeros": np.zeros(10_000)}, compress=True)
    monkeypatch.setattr(_arrays, "_MAX_BYTES", 10 * path.stat().st_size)
    with pytest.raises(ScoutError, match="unpacks to over"):
        read_arrays(path, 1, "")


def test_a_header_that_promises_more_than_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("a.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (2**57,)}
        )
    with pytest.raises(ScoutError, match="cannot be read"):
        read_arrays(tmp_path / "a.npz", 1, "")
