import json
import os
import threading

import numpy as np
import pytest

from dryrank.errors import InputError
from dryrank.formats import files, result_json


@pytest.mark.parametrize("saved", [b"a\nb\n", b"a\r\nb\r\n", b"\xef\xbb\xbfa\rb\r"])
def test_line_endings_and_byte_order_marks_make_no_difference(tmp_path, saved):
    (tmp_path / "f").write_bytes(saved)
    assert files.read_text(tmp_path / "f") == "a\nb\n"


def test_text_in_another_encoding_is_refused_at_its_line(tmp_path):
    (tmp_path / "f").write_bytes("a\nb\n2 µs\n".encode("latin-1"))
    with pytest.raises(InputError, match="f:3: not UTF-8"):
        files.read_text(tmp_path / "f")


def test_the_size_limit_holds_for_files_and_for_endless_streams(tmp_path):
    (tmp_path / "f").write_text("x" * 1024)
    assert len(files.read_text(tmp_path / "f", 1024)) == 1024
    for path in (tmp_path / "f", "/dev/zero"):
        with pytest.raises(InputError, match="over the limit of 1,023 B"):
            files.read_text(path, 1023)


def test_a_missing_file_is_answered_with_its_nearest_neighbour(tmp_path):
    (tmp_path / "machine.toml").touch()
    with pytest.raises(InputError, match="did you mean .*machine.toml"):
        files.read_text(tmp_path / "machin.toml")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.writing(tmp_path / "f") as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


def test_writing_keeps_a_link_and_the_mode_of_its_target(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    files.write_text(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=files.write_text, args=(pipe, "through"))
    writer.start()
    assert files.read_text(pipe) == "through"
    writer.join()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_a_full_disk_is_named():
    with pytest.raises(InputError, match="no space left"):
        files.write_text("/dev/full", "x")


@pytest.mark.parametrize(
    ("name", "cause"), [("absent/f", "directory does not exist"), (".", "names a directory")]
)
def test_an_unwritable_path_is_refused_in_advance(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        files.check_writable(tmp_path / name)


def test_checking_a_path_creates_nothing(tmp_path):
    files.check_writable(tmp_path / "f")
    assert not list(tmp_path.iterdir())


def test_json_is_stamped_and_holds_no_infinity():
    fields = json.loads(result_json.dumps({"rows": [{"x": float("inf")}], "n": np.arange(2)}))
    assert list(fields)[:2] == ["format", "version"]
    assert (fields["format"], fields["rows"], fields["n"]) == (1, [{"x": None}], [0, 1])
