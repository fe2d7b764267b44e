"""The page of `inspect --html`, as Chromium shows it."""

import shutil

import numpy as np
import pytest

from helpers import DIGITS, report_of, require, skip_or_fail
from onnx_builder import OnnxBuilder


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        skip_or_fail("needs Chromium: run scripts/setup.sh browser")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1400,900"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


@pytest.fixture
def show(ingot, browser, tmp_path):
    """Opens a model's page, and gives a function that selects its elements."""

    def opened(*words):
        ingot("inspect", *words, "--html", "-o", tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        assert browser.get_log("browser") == []
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        return lambda selector: browser.find_elements("css selector", selector)

    return opened


def numbers(cells):
    return [int(cell.text.replace(",", "") or 0) for cell in cells]


def residual_model(folder, input_name="x", output_name="y"):
    b, rng = OnnxBuilder(), np.random.default_rng(0)
    x = b.input([1, 8], name=input_name)
    wide = b("Relu", b("MatMul", x, rng.normal(size=(8, 512))))
    narrow = b("Softmax", b("MatMul", wide, rng.normal(size=(512, 8))))
    return b.write(folder, b("Mod", narrow, x, outputs=[output_name], fmod=1))


def test_only_the_page_takes_several_targets(ingot):
    assert "only --html" in ingot.refusal("inspect", DIGITS, "--target", "host,cortex-m4", status=2)
    assert "cortex-m9 is not in" in ingot.refusal(
        "inspect", DIGITS, "--html", "--target", "host,cortex-m9", status=2
    )
    assert "--html" in ingot.refusal("inspect", DIGITS, "--measure", status=2)
    assert ingot("inspect", DIGITS, "--html").stdout.startswith("<!doctype html>")


@pytest.mark.full
def test_the_page_shows_the_plan(ingot, show, tmp_path):
    words = [residual_model(tmp_path), "--target", "cortex-m4"]
    report, select = report_of(ingot, "inspect", *words), show(*words)
    steps = report["steps"]
    assert numbers(select("tr.step td:nth-child(3)")) == [step["macs"] for step in steps]
    totals = dict(zip([term.text for term in select("dt")], select("dd"), strict=True))
    assert totals["Arena"].text == f"{report['arena_bytes']:,} bytes"
    assert totals["Weights in flash"].text == f"{sum(numbers(select('.flash'))):,} bytes"
    assert len(select(".graph path")) == len(steps) + 2  # a chain, and the input's way around it
    peak = max(range(len(steps)), key=lambda index: steps[index]["live_bytes"])
    assert select("text.peak")[0].text == f"peak: {steps[peak]['live_bytes']:,} bytes in use at step {peak}"

    frame = select(".frame")[0].rect
    for box in (buffer.rect for buffer in select(".buffer")):
        assert frame["y"] - 2 <= box["y"] <= box["y"] + box["height"] <= frame["y"] + frame["height"] + 2

    assert (
        len(select("tr.step.fallback")) == len(select("li.fallback")) == len(report["warnings"]) < len(steps)
    )
    fallback = select("tr.step.fallback")[-1]
    assert "mod4" in fallback.text
    assert fallback.value_of_css_property("color") == "rgba(200, 16, 46, 1)"
    select("tr.step")[0].click()
    assert 0 < len(select(".buffer.lit")) < len(select(".buffer"))


@pytest.mark.full
def test_targets_stand_side_by_side(show):
    select = show(DIGITS, "--target", "cortex-m0,cortex-m55", "--target", "host", "--fast-ram", "256")
    assert [title.text.split()[0] for title in select("h2")] == ["cortex-m0", "cortex-m55", "host"]
    places = [part.rect for part in select(".steps")]
    assert len({place["y"] for place in places}) == 1
    assert places[0]["x"] + places[0]["width"] <= places[1]["x"]
    assert [title.text.split(":")[0] for title in select("h3")] == ["Arena", "Fast RAM"] * 3


@pytest.mark.full
def test_names_stay_text(browser, show, tmp_path):
    names = ["</script><b>bold</b><!--", '"><i>&amp;</i> größe ${1}']
    model = residual_model(tmp_path, *names).rename(tmp_path / "<u>model&lt;.onnx")
    select = show(model)
    assert [cell.get_attribute("textContent") for cell in select(".port div:first-child")] == names
    assert browser.title == select("h1")[0].text == model.name
    assert select("b, i, u") == []


@pytest.mark.full
def test_measurements_join_the_page(ingot, show):
    require("cortex-m4")
    select = show(DIGITS, "--target", "cortex-m4,host", "--measure")
    counted = report_of(ingot, "bench", DIGITS, "--target", "cortex-m4", "--layers")
    cells = select(".steps")[0].find_elements("css selector", "tr.step td:nth-child(4)")
    assert numbers(cells) == [step["instructions"] for step in counted["steps"]]
    assert "µs" in select(".steps")[1].text


@pytest.mark.full
def test_a_model_with_a_custom_layer_has_a_graph_but_no_map(show, tmp_path):
    select = show(residual_model(tmp_path), "--custom-op", "Relu=ingot::Tanh")
    assert len(select("tr.step")) > 2
    assert "custom layers" in select(".memory")[0].text


@pytest.mark.full
def test_a_device_has_a_map_of_its_own(show, gpu):
    assert show(DIGITS, "-c", "GpuAcc")("h3")[1].text.startswith("Arena on the device")
