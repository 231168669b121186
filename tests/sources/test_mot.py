import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import InputError
from edge.sources import mot
from edge.sources.mot import read_detections, read_rows

CLEAN = "1,-1,10.5,20,30,60.25,0.9,-1,-1,-1\n1,-1,100,20,30,60,0.5,-1,-1,-1\n3,-1,-2.5,21,30,60,0.8,-1,-1,-1\n"
EXPECTED = {1: ([[10.5, 20, 40.5, 80.25], [100, 20, 130, 80]], [0.9, 0.5]), 3: ([[-2.5, 21, 27.5, 81]], [0.8])}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mot") / "det.txt"


def read(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return {n: (found.boxes_ltrb.tolist(), found.scores.tolist()) for n, found in read_detections(path).items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        *(CLEAN.replace(",", separator) for separator in (" ", "   ", "\t", ";", "; ", ", ", " , ")),
        *(CLEAN.replace(",", separator).replace(".", ",") for separator in ";\t"),
        CLEAN.replace(",-1,-1,-1", ""),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,,\n# note\n"),
        CLEAN.replace("0.9", '"9e-1"'),
        "2027-01-02 export\n\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
        "frame,id,x,y,w,h,score\n" + CLEAN.replace(",-1,-1,-1", ""),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        CLEAN + "3,-1,768,20,0,60,0.5,-1,-1,-1\n",
    ],
)
def test_files_as_people_save_them(path, text):
    assert read(path, text) == EXPECTED


def test_an_empty_file_has_no_rows(path):
    assert read(path, "\n") == read(path, "frame,id,left,top,width,height,score\n") == {}
    assert read_rows(path).shape == (0, 10)


def test_rows_keep_their_order_and_are_padded(path):
    path.write_text("2,7,1,2,3,4,0,1,0.5\n1,8,1,2,3,4,35,1,1\n")
    assert read_rows(path).tolist() == [[2, 7, 1, 2, 3, 4, 0, 1, 0.5, -1], [1, 8, 1, 2, 3, 4, 35, 1, 1, -1]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4,-1,1,2,3", "fewer columns"),
        ("4,-1,1,5,2,3,4,0,5,-1,-1,-1", "more columns"),
        ("4,-1,1,,3,4,0.5,-1,-1,-1", "the top is ''"),
        ("4,-1,1,2,3px,4,0.5,-1,-1,-1", "the width is '3px'"),
        ("4,-1,nan,2,3,4,0.5,-1,-1,-1", "finite"),
        ("0,-1,1,2,3,4,0.5,-1,-1,-1", "counted from 1"),
        ("1.5,-1,1,2,3,4,0.5,-1,-1,-1", "whole number"),
        ("1700000000,-1,1,2,3,4,0.5,-1,-1,-1", "over the limit"),
        ("4,-1,1,2,-3,4,0.5,-1,-1,-1", "negative"),
        ("4,-1,1e30,2,3,4,0.5,-1,-1,-1", "beyond"),
        ("4,-1,1,2,3,4,85,-1,-1,-1", "from 0 to 1"),
    ],
)
@pytest.mark.parametrize("chunk_bytes", [100, 100_000])
def test_a_bad_row_is_named_by_its_line(path, monkeypatch, row, cause, chunk_bytes):
    monkeypatch.setattr(mot, "CHUNK_BYTES", chunk_bytes)
    with pytest.raises(InputError, match=rf"det\.txt:9: .*{cause}"):
        read(path, f"Detections\n{CLEAN}\n{CLEAN}{row}\n{CLEAN}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,id,x1,y1,x2,y2,score\n1,1,1,2,3,4,1\n", "column 5 is 'x2'"),
        ("id,frame,left,top,width,height,score\n1,1,1,2,3,4,1\n", "column 1 is 'id'"),
        ("1,2,3,4\n", "has 4 columns"),
        ("l,-1,1,2,3,4,1\n" + CLEAN, ":1: the frame is 'l'"),
        (b"PK\3\4\0\0\xff" * 9, "expected text"),
        ("site: high-street\n", "expected"),
        ("1,-1,1,2,3,4,1\n" * 1001, "more than 1000 boxes"),
    ],
    ids=range(7),
)
def test_other_layouts_are_refused(path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(path, text)


def test_a_missing_or_oversized_file(path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_rows(path.with_name("absent.txt"))
    monkeypatch.setattr(mot, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="the limit"):
        read(path, CLEAN)


@given(st.lists(st.tuples(*[st.integers(1, 3)] * 6, st.sampled_from([0.5, 1])), min_size=1, max_size=30))
def test_the_order_of_rows_never_matters(path, rows):
    lines = [",".join(map(str, row)) for row in rows]
    found = read(path, "\n".join(lines))
    random.Random(0).shuffle(lines)
    assert read(path, "\n".join(lines)) == found
    assert sum(len(scores) for _, scores in found.values()) == len(rows)


def test_mangled_files_are_read_or_refused(path):
    rng = random.Random(0)
    for _ in range(400):
        text = list(CLEAN.replace(",", rng.choice(",; \t")))
        for _ in range(rng.randint(1, 4)):
            text[rng.randrange(len(text))] = rng.choice(',; \t\n\r\f\0."#-e9x\u00a0\u2028')
        try:
            assert all(np.isfinite(boxes).all() for boxes, _ in read(path, "".join(text)).values())
        except InputError as error:
            assert str(error).startswith(f"{path}:")


def test_the_benchmark_files_match_a_plain_reading(data):
    for path in data.glob("mot/pets-s2l1/*.txt"):
        assert np.array_equal(read_rows(path), np.loadtxt(path, delimiter=","))
