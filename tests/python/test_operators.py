"""The operator tests of the corpus, through generated headers, on both CPU backends."""

import os

import pytest

from batches import differences, in_batches
from helpers import compile_cpp, in_parallel, index_of


@pytest.mark.parametrize("level", ["-O0", pytest.param("-O2", marks=pytest.mark.full)])
def test_every_operator_gives_its_goldens(ingot, shared, tmp_path, level):
    every = 1 if os.environ.get("INGOT_FULL") else 3
    folders = [shared / "ops" / row["name"] for row in index_of(shared / "ops")]
    assert len(folders) >= 313
    found = in_parallel(
        lambda batch: differences(ingot, batch, tmp_path, level), in_batches(folders[::every], 40)
    )
    assert not any(found), "".join(text for texts in found for text in texts)


@pytest.mark.parametrize(
    "names",
    [
        ["kws_int8"],
        pytest.param(["vww_int8", "resnet8_int8", "ad_int8"], marks=pytest.mark.full),
        pytest.param(["kws_f32", "vww_f32", "resnet8_f32", "ad_f32"], marks=pytest.mark.full),
        pytest.param(
            ["wakeword_vad_int8", "kws_int16x8", "kws_hybrid", "mnist_lstm_int8"], marks=pytest.mark.full
        ),
    ],
)
def test_whole_models_with_embedded_weights(ingot, shared, names, tmp_path):
    assert not any(
        in_parallel(lambda name: differences(ingot, [shared / "models" / name], tmp_path, "-O2"), names)
    )


def test_keyword_spotting_fits_in_24_kib(ingot, shared, tmp_path):
    ingot("compile", shared / "models/kws_int8/model.tflite", "-o", tmp_path / "kws.hpp")
    source = tmp_path / "size.cpp"
    source.write_text("""
        #include <ingot/ingot.hpp>
        #include "kws.hpp"
        using Net = ingot::Network<kws::Model, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>>;
        static_assert(sizeof(Net) <= 24 * 1024);
    """)
    in_parallel(lambda flag: compile_cpp(source, "-fsyntax-only", flag), ["-O0", "-march=native"])
