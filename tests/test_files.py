import os
import time

from kairos.files import DRAFT, write_atomically


def test_a_write_removes_the_draft_of_one_that_was_killed_but_not_of_one_under_way(tmp_path):
    for name, age in (("killed", 120), ("busy", 0)):
        (draft := tmp_path / f"{DRAFT}{name}").write_bytes(b"half")
        os.utime(draft, (time.time() - age,) * 2)
    write_atomically(tmp_path / "note", b"whole")
    left = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    assert left == {f"{DRAFT}busy": b"half", "note": b"whole"}
