"""Builds and runs the code of the docs, against an install. A block may name its file in its first line."""

import platform
import re
import shutil

import numpy as np
import pytest

from array_files import safetensors
from helpers import BUILD, DIGITS, ROOT, blocks_of, output_of

PAGES = ["embedding", "weights", "extending", "migrating"]
pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the code picks among x86 instruction sets"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides")
    shutil.copy(DIGITS, folder)
    lists = blocks_of("embedding", "cmake")
    for page in PAGES:
        for block in blocks_of(page, "cpp"):
            named = re.match(r"// (\w+\.[ch]pp)\n", block)
            with (folder / (named[1] if named else f"{page}.cpp")).open("a") as file:
                file.write(block)
        if page != "embedding":
            lists.append(f"add_executable({page} {page}.cpp)\ningot_add_model({page} digits digits.tflite)\n")
    (folder / "CMakeLists.txt").write_text("".join(lists))
    output_of("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    options = [f"-DCMAKE_PREFIX_PATH={folder}/prefix", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    output_of("cmake", "-S", folder, "-B", folder / "build", *options)
    output_of("cmake", "--build", folder / "build", "-j", "2")
    return folder


def test_each_page_runs(folder, monkeypatch):
    monkeypatch.chdir(folder)
    np.savez("mine.npz", **{"dense.weights": np.ones((3, 2)), "dense.bias": np.ones(3)})
    shapes = {"weight_ih_l0": (24, 1), "weight_hh_l0": (24, 8), "bias_ih_l0": 24, "bias_hh_l0": 24}
    state = {f"cell.{name}": np.ones(shape) for name, shape in shapes.items()}
    state |= {"out.weight": np.ones((1, 8)), "out.bias": np.ones(1)}
    (folder / "amp.safetensors").write_bytes(safetensors(state))
    assert [output_of(folder / "build" / page) for page in PAGES] == [""] * len(PAGES)


def test_one_binary_picks_its_instruction_set_and_gives_the_same_bits(folder):
    if not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-x86_64: run scripts/setup.sh targets")
    _, bits = output_of(folder / "build/portable").split()
    for cpu, kernels in [("core2duo", "sse2"), ("Nehalem", "sse4"), ("Haswell", "avx2")]:
        assert output_of("qemu-x86_64", "-cpu", cpu, folder / "build/portable").split() == [kernels, bits]


def test_no_link_is_broken():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                page,
                path,
                anchor,
            )
