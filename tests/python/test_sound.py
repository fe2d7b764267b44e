"""WAV files, the corpus's front ends, and two models as one network."""

import wave

import numpy as np
import pytest

from helpers import (
    TOOLS_OF_TARGET,
    assert_matches,
    cases_in,
    check_model,
    in_parallel,
    model_in,
    report_of,
    require,
)
from onnx_builder import OnnxBuilder

YES = [-128, -128, 127, -128]


@pytest.fixture
def front(shared):
    return shared / "cases/signal/audio_preprocessor_int8"


def write_wav(path, samples, rate=16000, width=2, channels=1):
    stored = np.repeat(samples.astype("<i4") << 16, channels).view(np.uint8).reshape(-1, 4)[:, 4 - width :]
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(stored.tobytes())
    return path


def steps_of(ingot, folder, *words):
    ingot("run", *words, "-N", "-w", folder / "steps.npy")
    return np.load(folder / "steps.npy")


@pytest.mark.parametrize(
    "target", ["host", *(pytest.param(name, marks=pytest.mark.full) for name in TOOLS_OF_TARGET)]
)
def test_the_front_ends_match_on_tuned_kernels(ingot, shared, tmp_path, target):
    if target != "host":
        require(target)
    folders = cases_in(shared / "cases/signal")
    in_parallel(lambda folder: check_model(ingot, folder, "CpuAcc,CpuRef", tmp_path, target), folders)
    assert report_of(ingot, "inspect", model_in(folders[1]), "--target", target)["warnings"] == []


def test_a_wav_file_streams_by_its_hop_however_it_was_saved(ingot, front, tmp_path):
    golden = np.load(front / "sequence0/output0.npy")
    with wave.open(str(front / "yes.wav")) as file:
        samples = np.frombuffer(file.readframes(16000), "<i2")
    for path in (front / "yes.wav", write_wav(tmp_path / "STEREO.WAV", samples, width=3, channels=2)):
        assert_matches(steps_of(ingot, tmp_path, model_in(front), "-d", path, "--hop", 320), golden, path)


def test_a_sound_that_does_not_fit_names_the_cause(ingot, front, shared, tmp_path):
    run = ["run", model_in(front), "-d"]
    fast = write_wav(tmp_path / "fast.wav", np.ones(500), rate=44100)
    assert "--sample-rate 44100" in ingot.refusal(*run, fast)
    assert "last 20 samples are left out" in ingot(*run, fast, "--sample-rate", 44100).stderr
    assert "no samples" in ingot.refusal(*run, write_wav(tmp_path / "empty.wav", np.ones(0)))
    (tmp_path / "text.wav").write_text("1 2 3")
    assert "not a WAV file" in ingot.refusal(*run, tmp_path / "text.wav")
    assert "need a WAV file" in ingot.refusal(*run, front / "sequence0/input0.npy", "--hop", 3, status=2)
    assert "not one fixed row" in ingot.refusal("run", model_in(shared / "models/kws_int8"), "-d", fast)


def test_a_front_end_and_a_classifier_hear_yes(ingot, front, shared, tmp_path):
    classifier = model_in(shared / "models/micro_speech_int8")
    chain = ["--stream", 320, "--then", classifier, "--every", 5]
    scores = steps_of(ingot, tmp_path, model_in(front), *chain, "-d", front / "yes.wav")
    assert scores[-1].tolist() == [YES]
    features = np.concatenate([np.full((49, 40), -128, np.int8), np.load(front / "sequence0/output0.npy")])
    np.save(tmp_path / "windows.npy", [features[run : run + 49].reshape(1, -1) for run in range(4, 50, 5)])
    apart = steps_of(ingot, tmp_path, classifier, "--sequence", "-d", tmp_path / "windows.npy")
    assert_matches(scores[4:], np.repeat(apart, 5, 0)[:46], "held between its runs")
    assert (scores[:4] == -128).all()


def negation(folder, dims):
    folder.mkdir()
    b = OnnxBuilder()
    return b.write(folder, b("Neg", b.input(dims)))


@pytest.mark.parametrize(("given", "wanted", "axis"), [([1, 2, 3], [1, 5, 3, 1], 0), ([3, 2], [1, 3, 5], 1)])
def test_the_window_slides_along_the_longer_axis(ingot, tmp_path, given, wanted, axis):
    frames = np.arange(24, dtype=np.float32).reshape(4, *given)
    np.save(tmp_path / "x.npy", frames)
    chain = [negation(tmp_path / "a", given), "--then", negation(tmp_path / "b", wanted)]
    last = steps_of(ingot, tmp_path, *chain, "--sequence", "-d", tmp_path / "x.npy")[-1]
    assert_matches(last.squeeze(), np.concatenate(frames.squeeze(), axis).take(range(3, 8), axis), wanted)


def test_models_that_do_not_fit_together_are_refused(ingot, front, shared):
    inspect = ["inspect", model_in(front)]
    assert "no window of such outputs" in ingot.refusal(
        *inspect, "--then", model_in(shared / "models/kws_int8")
    )
    with_state = model_in(shared / "models/wakeword_vad_int8")
    assert "has state" in ingot.refusal(*inspect, "--then", with_state, "--every", 3)
    assert "at least 481 samples" in ingot.refusal(*inspect, "--stream", 481)
