"""Images as inputs, and top-k."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from helpers import DIGITS, DRAWINGS
from tflite_builder import Builder

PIXELS = np.random.default_rng(1).integers(0, 256, (4, 6, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def fed(ingot, tmp_path_factory):
    """What three inputs get from one image: float NHWC, int8 NHWC and float NCHW."""
    folder = tmp_path_factory.mktemp("images")
    b = Builder()
    inputs = [
        b.input([1, 4, 6, 3]),
        b.input([1, 4, 6, 3], dtype="int8", scales=[1 / 64]),
        b.input([1, 3, 4, 6]),
    ]
    model = b.write(folder, *inputs)

    def feed(image, *flags, status=0):
        outputs = [folder / f"{i}.npy" for i in range(3)]
        files = ["-d", f"{image},{image},{image}", "-w", ",".join(map(str, outputs))]
        result = ingot("run", model, "-N", *files, *flags, status=status)
        return [np.load(path)[0] for path in outputs] if status == 0 else result.stderr

    return feed


def saved(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def test_scaling_and_layouts(fed, tmp_path):
    image = saved(tmp_path / "x.png", PIXELS)
    real, quantized, planar = fed(image)
    np.testing.assert_allclose(real, PIXELS / 255, atol=1e-7)
    np.testing.assert_array_equal(quantized, PIXELS.astype(int) - 128)
    np.testing.assert_array_equal(planar, real.transpose(2, 0, 1))

    real, quantized, _ = fed(image, "--image-range", "-1,1", "--image-bgr")
    np.testing.assert_allclose(real, PIXELS[..., ::-1] / 127.5 - 1, atol=1e-7)
    np.testing.assert_array_equal(quantized, np.round(real * 64))

    real = fed(image, "--image-mean", "100,110,120", "--image-std", 128)[0]
    np.testing.assert_allclose(real, (PIXELS - np.array([100, 110, 120])) / 128, atol=1e-7)
    assert "gives 2 values, but the input has 3 channels" in fed(image, "--image-mean", "1,2", status=1)


def test_gray_bmp_and_jpeg_images(fed, tmp_path):
    def pixels_of(image):
        return fed(image, "--image-range", "0,255")[0]

    np.testing.assert_array_equal(
        pixels_of(saved(tmp_path / "g.png", PIXELS[..., 0])), PIXELS[..., [0, 0, 0]]
    )
    np.testing.assert_array_equal(pixels_of(saved(tmp_path / "x.bmp", PIXELS)), PIXELS)
    jpeg = saved(tmp_path / "x.JPG", PIXELS, subsampling=0, progressive=True)
    np.testing.assert_allclose(pixels_of(jpeg), np.array(Image.open(jpeg)), atol=3)  # decoders round apart


def test_a_transparent_image_lies_on_its_background(fed, tmp_path):
    image = saved(tmp_path / "a.png", PIXELS[..., [0, 1, 2, 0]])
    cover = PIXELS[..., :1] / 255
    for flags, background in (([], 1), (["--image-background", 0], 0)):
        np.testing.assert_allclose(
            fed(image, *flags)[0], PIXELS / 255 * cover + background * (1 - cover), atol=0.002
        )


def test_a_png_keeps_its_16_bits(fed, tmp_path):
    deep = PIXELS[..., 0].astype(np.uint16) * 3
    np.testing.assert_allclose(fed(saved(tmp_path / "x.png", deep))[0][..., 1], deep / 65535, atol=1e-8)


@pytest.mark.parametrize("name", ["x.jpg", "x.png"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_image_is_turned_as_its_exif_says(fed, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    pixels = PIXELS.transpose(1, 0, 2) if orientation > 4 else PIXELS
    image = saved(tmp_path / name, pixels, exif=exif, subsampling=0)
    upright = np.array(ImageOps.exif_transpose(Image.open(image)))
    np.testing.assert_allclose(
        fed(image, "--image-range", "0,255", "--image-fit", "exact")[0], upright, atol=3
    )


def test_an_image_of_another_size(fed, tmp_path):
    framed = saved(tmp_path / "framed.png", np.pad(PIXELS, [(0, 0), (5, 5), (0, 0)]))
    np.testing.assert_array_equal(fed(framed, "--image-fit", "crop", "--image-range", "0,255")[0], PIXELS)
    assert "it has 16x4 pixels, and input 'input' takes 6x4" in fed(framed, "--image-fit", "exact", status=1)

    ramp = np.broadcast_to(np.arange(240, dtype=np.uint8)[None, :, None], (33, 240, 3))
    stretched = fed(saved(tmp_path / "ramp.png", ramp.copy()), "--image-range", "0,255")[0]
    np.testing.assert_allclose(stretched[2, :, 1], np.arange(20, 240, 40), atol=2)


@pytest.mark.parametrize("name", ["x.png", "x.jpeg"])
def test_a_cut_image_is_refused(fed, tmp_path, name):
    whole = saved(tmp_path / name, np.tile(PIXELS, (8, 8, 1))).read_bytes()
    for length in (0, 3, 30, len(whole) // 2, len(whole) - 20):
        (tmp_path / name).write_bytes(whole[:length])
        assert name in fed(tmp_path / name, status=1)


def test_a_jpeg_with_too_many_huffman_codes_is_refused(fed, tmp_path):
    whole = saved(tmp_path / "x.jpeg", PIXELS).read_bytes()
    counts = whole.index(b"\xff\xc4") + 5
    (tmp_path / "x.jpeg").write_bytes(whole[:counts] + b"\xfe" * 16 + whole[counts + 16 :])
    assert "Huffman" in fed(tmp_path / "x.jpeg", status=1)


def test_a_png_may_have_empty_chunks(fed, tmp_path):
    whole = saved(tmp_path / "x.png", PIXELS).read_bytes()
    data = whole.index(b"IDAT") - 4
    (tmp_path / "x.png").write_bytes(whole[:data] + b"\0\0\0\0IDAT\x35\xaf\x06\x1e" * 2 + whole[data:])
    np.testing.assert_array_equal(fed(tmp_path / "x.png", "--image-range", "0,255")[0], PIXELS)


def test_an_input_that_is_no_image_refuses_one(ingot, tmp_path):
    b = Builder()
    model = b.write(tmp_path, b.input([1, 72], name="flat"))
    assert "input 'flat' is float[1,72], not one image" in ingot.refusal(
        "run", model, "-d", saved(tmp_path / "x.png", PIXELS)
    )


def test_top_k_with_labels(ingot, tmp_path):
    drawing = saved(tmp_path / "7.png", (np.load(DRAWINGS / "7.npy")[0, ..., 0] * 255).astype(np.uint8))
    labels = tmp_path / "labels.txt"
    names = ["zero", "one", "two", "three", "four", "five", "six", "the seven", "eight", "nine"]
    labels.write_bytes("\r\n".join([*names, "", ""]).encode("utf-8-sig"))
    lines = ingot("run", DIGITS, "-d", drawing, "--labels", labels).stdout.splitlines()
    assert (len(lines), lines[0]) == (6, "Identity:")
    assert lines[1].split(maxsplit=1)[1] == "7  the seven"
    assert lines[2].endswith("0  zero")
    assert len(ingot("run", DIGITS, "-d", drawing, "--top-k", 99).stdout.splitlines()) == 11
    labels.write_text("\n".join(f"{n} {names[n]}" for n in (3, 9, 7, 0, 1, 2, 4, 5, 6, 8)))
    assert ingot("run", DIGITS, "-d", drawing, "--labels", labels).stdout.splitlines() == lines
    labels.write_text("\n".join(names[1:]))
    assert "9 labels, but output 'Identity' has 10 classes" in ingot.refusal(
        "run", DIGITS, "--labels", labels
    )
