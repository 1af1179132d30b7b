"""`spans.csv` as people save it."""

import pytest

from edge.errors import InputError
from edge.office.evaluate.labels import read_spans


def read(tmp_path, text):
    path = tmp_path / "spans.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return {name: [label[:4] for label in own] for name, own in read_spans(path).items()}


@pytest.mark.parametrize(
    "text",
    [
        "file,kind,start,end\nday/é.mp4,shut,61.5,64\n",
        "\ufeffFile;Kind;Start;End (s);Sure\r\nday\\é.mp4;Shut;61,5;6,4E+01;YES\r\n;;;;\r\n",
        "Title\n\nnote\tend\tstart\tkind\tfile\n# checked\nx\t1:04\t1:01.5\tshut\t./day/é.mp4",
        'file, kind, start, end, sure\n"day/é.mp4", shut , "61,5", 0:01:04',
    ],
)
def test_every_way_of_saving_gives_the_same_span(tmp_path, text):
    assert read(tmp_path, text) == {"day/é.mp4": [("shut", 61.5, 64, True)]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mp4,closed,1,2", "line 2: 'closed' is not a kind"),
        ("a.mp4,shut,3,2", "line 2: the span ends at 2 s, before it starts at 3 s"),
        ('a.mp4,shut,"2,400","2,405"', "line 2: the span lasts only 0.005 s; write 2400"),
        ("a.mp4,shut,-1,2", "line 2: start is '-1'"),
        ("a.mp4,shut,1,nan", "line 2: end is 'nan'"),
        ("a.mp4,shut,1", "line 2: end is ''"),
        ("a.mp4,shut,1,5,2,5", "line 2 has more cells than the header"),
        ("a.mp4,shut,1,2,maybe", "line 2: sure must be yes or no"),
        (",shut,1,2", "line 2: the file is not named"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"file,kind,start,end,sure\n{row}\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no header"), ("a.mp4,shut,1,2", "no header"), ("file".encode("utf-16"), "CSV UTF-8")],
)
def test_a_file_that_is_no_table_of_spans_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
