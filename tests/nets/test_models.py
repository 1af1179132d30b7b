"""The `models` setting: a folder of the user's own, and what is refused."""

import shutil

import numpy as np
import pytest

from edge.errors import InputError
from edge.models import IN_A_SET, load_model, model_path, models_version
from edge.monitor import Monitor
from edge.settings import Settings


@pytest.fixture
def folder(tmp_path):
    for name in IN_A_SET:
        shutil.copy(model_path(name), tmp_path)
    return tmp_path


def refusal(folder):
    with pytest.raises(InputError) as error:
        Monitor(Settings(models=str(folder)))
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_copy_of_the_shipped_models_is_the_same_version(folder):
    Monitor(Settings(models=str(folder)))
    assert models_version(str(folder)) == models_version()


def test_the_open_set_shares_no_file_with_the_default():
    for name in IN_A_SET:
        assert model_path(name, "open").read_bytes() != model_path(name).read_bytes()
    assert models_version("open") != models_version()


def test_the_version_covers_the_fitted_decision(folder, monkeypatch):
    monkeypatch.setattr("edge.models.FOLDER", folder)
    versions = set()
    for text in ('{"bias": 1}', '{"bias": 2}'):
        (folder / "states.json").write_text(text)
        versions.add(models_version.__wrapped__(str(folder)))
    assert len(versions) == 2


def test_the_eye_network_of_an_older_release_is_refused(folder):
    """It has the same layers, but its outputs for gaze were never trained."""
    older = {key: array for key, array in load_model("eye_state").items() if key != "format"}
    np.savez(folder / "eye_state.npz", **older)
    assert "is not this release's eye_state model" in refusal(folder)


@pytest.mark.parametrize("name", ["opne", "~nobody-here/models"])
def test_a_name_that_is_no_folder_is_refused(name):
    assert '"default", "open" or a folder' in refusal(name)


@pytest.mark.parametrize("name", IN_A_SET)
def test_a_missing_file_is_named(folder, name):
    (folder / f"{name}.npz").unlink()
    assert f"{name}.npz: No such file" in refusal(folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:9000] + bytes([data[9000] ^ 4]) + data[9001:],
        lambda data: b"version https://git-lfs.github.com/spec/v1\n",
    ],
    ids=["empty", "cut short", "a flipped bit", "text"],
)
def test_a_damaged_file_is_refused(folder, damage):
    path = folder / "eye_state.npz"
    path.write_bytes(damage(path.read_bytes()))
    assert "eye_state.npz is damaged" in refusal(folder)


def test_one_network_in_the_place_of_another_is_refused(folder):
    shutil.copy(folder / "mouth.npz", folder / "eye_state.npz")
    assert "is not this release's eye_state model" in refusal(folder)


@pytest.mark.parametrize(
    ("name", "key", "change", "cause"),
    [
        ("eye_state", "layers", lambda layers: layers * 2, "layers array differs"),
        ("eye_state", "format", lambda number: number - 1, "format array differs"),
        ("head_pose", "weights2", lambda weights: weights[:-1], "weights2 array differs"),
        ("ppca", "eye", lambda model: model[..., :10], "eye array differs"),
        ("ipd", "weights", np.float32, "weights array differs"),
        ("mouth", "scales1", lambda scales: scales * np.nan, "no numbers"),
        ("eye_state", "weights3", np.zeros_like, "does not hold trained weights"),
        ("detector", "scales5", lambda scales: scales * 1e6, "does not hold trained weights"),
    ],
)
def test_wrong_weights_are_refused_before_a_frame_is_read(folder, name, key, change, cause):
    model = load_model(name)
    np.savez(folder / f"{name}.npz", **model | {key: change(model[key])})
    assert cause in refusal(folder)
