"""The clips and the annotated video play in a browser."""

import base64
import io

import msgspec
import numpy as np
import pytest

from edge.frames import Frame
from edge.outputs.hub import Outputs
from edge.outputs.journal.reader import clips_beside
from edge.outputs.video.drawing import AnnotatedVideo
from edge.settings import Settings
from tests.outputs.driving import BRIGHTNESS, Cab

GREY_AT = """async seconds => {
    const video = document.querySelector("video");
    await video.play();
    video.pause();
    video.currentTime = seconds;
    await new Promise(done => video.onseeked = done);
    // On a busy machine, `seeked` can come before the picture does.
    await new Promise(done => { video.requestVideoFrameCallback(done); setTimeout(done, 1000); });
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    canvas.drawImage(video, 0, 0);
    return [video.duration, canvas.getImageData(60, 60, 1, 1).data[1]];
}"""


def played(page, path, seconds):
    """Its length, and its brightness at that time."""
    source = f"data:video/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    page.set_content(f'<video muted src="{source}"></video>')
    return page.evaluate(GREY_AT, seconds)


def test_a_clip_plays_and_can_be_wound_to_its_alert(page, tmp_path):
    tables = {"clips": {"enabled": True}, "journal": {"file": str(tmp_path / "journal")}}
    cab = Cab(Outputs(msgspec.convert(tables, Settings), "file", io.BytesIO(), False))
    cab.drive(5)
    cab.dozes()
    cab.stop()
    ((first, last, path),) = clips_beside(tmp_path / "journal")
    length, grey = played(page, path, 9 - first)
    assert length == pytest.approx(last - first, abs=0.2)
    assert grey == pytest.approx(BRIGHTNESS["shut"], abs=12)


def test_the_annotated_video_plays_at_its_sources_pace(page, tmp_path):
    with AnnotatedVideo(tmp_path / "out.mp4") as video:
        for n in range(20):
            video.write(Frame(np.full((301, 481), 10 * n, np.uint8), n / 10, n), [])
    length, grey = played(page, tmp_path / "out.mp4", 1.55)
    assert length == pytest.approx(2, abs=0.11)
    assert grey == pytest.approx(150, abs=5)
