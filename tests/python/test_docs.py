"""What is derived from the code stays true. With INGOT_UPDATE_DOCS=1 these tests write it."""

import os
import re
import shutil
import textwrap

import pytest

from helpers import EIGEN, ROOT, compile_cpp, in_parallel, output_of

PAGE = ROOT / "docs/operators.md"
MARK = "<!-- tests/python/test_docs.py writes the rest of this page. -->\n"
ALL_TYPES = "f32 q8 qu8 q16 f16 bf16 i16 u32 u64 i32 i64 bool"


def layer_rows(folder, flag):
    source = folder / f"table{flag}.cpp"
    shutil.copy(ROOT / "tests/support/layer_table.cpp", source)
    compile_cpp(source, flag, EIGEN, "-lOpenCL")
    return [line.split("\t") for line in output_of(source.with_suffix("")).splitlines()]


def layer_table(vector_rows, small_rows):
    groups = {}
    for (name, reference, vector, device, eigen), small in zip(vector_rows, small_rows, strict=True):
        cells = (
            cell.strip().replace(ALL_TYPES, "all") for cell in (reference, vector, small[2], device, eigen)
        )
        if reference:
            groups.setdefault(tuple(cells), []).append(f"`{name}`")
    head = "| Layers | `CpuRef` | `CpuAcc` | `CpuAcc`, small cores | `GpuAcc` | `CpuEigen` |\n" + "|---" * 6
    return f"{head}|\n" + "".join(
        f"| {' '.join(names)} | {' | '.join(cells)} |\n" for cells, names in groups.items()
    )


@pytest.mark.usefixtures("gpu")
def test_the_table_of_operators_is_true(ingot, tmp_path):
    text = "\n## Layers\n\n" + layer_table(
        *in_parallel(lambda flag: layer_rows(tmp_path, flag), ["-O0", "-DINGOT_NO_SIMD"])
    )
    for line in ingot("operators").stdout.split("\n\n"):
        title, names = line.split(": ")
        text += f"\n## {title}\n\n{textwrap.fill(', '.join(names.split()), 110)}\n"
    if os.environ.get("INGOT_UPDATE_DOCS"):
        PAGE.write_text(PAGE.read_text().split(MARK)[0] + MARK + text)
    assert PAGE.read_text().split(MARK)[1] == text


def test_the_table_has_every_layer_that_the_reference_runs():
    sources = "".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp"))
    families = {"ArgMinMax", "Binary", "Convert", "Layer", "Pool2d", "Pool3d", "Recurrent", "Reduce", "Unary"}
    layers = set(re.findall(r"struct Implementation<CpuRef, (\w+)", sources)) - families
    assert len(layers) > 20
    assert not {name for name in layers if f"`{name}" not in PAGE.read_text()}
