"""What paper, neighbouring lines and a camera do to a piece of writing."""

import cv2
import numpy as np

from htr_tf.geometry.pixels import resize, to_ink
from training.synthesis.ink import paste

BLURRED_SHARE = 0.12  # of photos
DARK_RULING_SHARE = 0.15  # of ruled paper, whose lines are then nearly as dark as the pen


def noise_field(shape: tuple[int, ...], cell: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit size that changes over `cell` pixels."""
    coarse = rng.standard_normal((int(shape[0] / cell) + 2, int(shape[1] / cell) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]))


def with_neighbours(
    ink: np.ndarray, line: np.ndarray, top: float, spacing: float, rng: np.random.Generator
) -> None:
    """Adds copies of `line`, which lies in `ink` from row `top`, as the lines above and below."""
    for side in (-1, 1):
        if rng.random() < 0.8:
            other = np.roll(line, rng.integers(line.shape[1]), axis=1)
            paste(ink, other, rng.uniform(-12, 12), top + side * spacing * rng.uniform(0.92, 1.08))


def ruling(shape: tuple[int, ...], baseline: float, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """The lines of ruled or squared paper, or an underlining."""
    height, width = shape
    lines, kind = np.zeros(shape, np.uint8), rng.random()
    squared, underlined = kind < 0.45, kind > 0.85
    step = x_height * (rng.uniform(1.1, 2.4) if squared else rng.uniform(2.2, 3.6))
    shade = rng.uniform(120, 255) if underlined or rng.random() < DARK_RULING_SHARE else rng.uniform(25, 140)
    first = baseline + x_height * (rng.uniform(0.1, 0.6) if underlined else rng.normal(0, 0.27))
    drift, lean = rng.normal(0, 2), rng.normal(0, 1.5)
    rows = [first] if underlined else np.arange(first % step, height, step)
    ends = [[(0, y - drift), (width, y + drift)] for y in rows]
    if squared:
        ends += [[(x - lean, 0), (x + lean, height)] for x in np.arange(rng.uniform(0, step), width, step)]
    points = list((np.array(ends) * 8).astype(np.int32))
    cv2.polylines(lines, points, False, shade, 1 + (rng.random() < 0.15), cv2.LINE_AA, shift=3)
    patches = np.maximum(1 + rng.uniform(0, 0.6) * noise_field(shape, rng.uniform(8, 30), rng), 0)
    return cv2.convertScaleAbs(lines * patches)


def form_rules(ink: np.ndarray, baseline: float, x_height: float, rng: np.random.Generator) -> None:
    """Adds a form's rule, which the writing may touch or cross, and perhaps the walls of a table's cell."""
    height, width = ink.shape
    shade, thickness = rng.uniform(130, 255), 1 + (rng.random() < 0.4)
    y = baseline + x_height * rng.uniform(-0.12, 0.5)
    ends = [[(0, y), (width, y + rng.normal(0, 1))]]
    if rng.random() < 0.3:
        ends += [[(x, 0), (x, height)] for x in (1, width - 2) if rng.random() < 0.6]
    rules = np.zeros_like(ink)
    cv2.polylines(rules, list((np.array(ends) * 8).astype(np.int32)), False, shade, thickness, cv2.LINE_AA, 3)
    if rng.random() < 0.15:
        rules[:, np.arange(width) % int(rng.integers(5, 9)) < 3] = 0
    np.maximum(ink, rules, out=ink)


def stray_marks(ink: np.ndarray, rng: np.random.Generator) -> None:
    """Adds specks, and sometimes a margin rule or the shadow of the sheet's edge."""
    height, width = ink.shape
    for x, y, shade in rng.integers((0, 0, 30), (width, height, 130), (rng.integers(1, 6), 3)).tolist():
        cv2.circle(ink, (x, y), int(rng.integers(2)), shade, -1)
    if rng.random() < 0.35:
        x, lean = int(rng.choice([2, width - 3, int(rng.integers(width))])), int(rng.integers(-2, 3))
        cv2.line(ink, (x, 0), (x + lean, height), rng.uniform(60, 200), 1, cv2.LINE_AA)
    elif rng.random() < 0.3:
        edge = ink[:, -int(rng.integers(4, 20)) :]
        np.maximum(edge, int(rng.integers(30, 100)), out=edge)


def faxed(ink: np.ndarray, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """Black and white in coarse dots, which may be twice as high as they are wide."""
    height, width = ink.shape
    across = rng.uniform(10, 17) / x_height
    dots = resize(ink, width * across, height * across * rng.choice([0.5, 0.5, 1]))
    level = ink.max() * (rng.uniform(0.28, 0.52) + rng.normal(0, rng.uniform(0, 0.07), dots.shape))
    return cv2.resize((dots > level).astype(np.uint8) * 255, (width, height), interpolation=cv2.INTER_NEAREST)


def blurred(image: np.ndarray, reach: float, rng: np.random.Generator) -> np.ndarray:
    """Out of focus, or shaken. A point spreads to about `reach` pixels each way."""
    if rng.random() < 0.6:
        return cv2.GaussianBlur(image, (0, 0), max(0.6 * reach, 0.5))
    half = int(np.clip(reach, 1, 10))
    way = np.exp(1j * rng.uniform(0, np.pi)) * half
    ends = [(round(half + sign * way.real), round(half + sign * way.imag)) for sign in (-1, 1)]
    path = cv2.line(np.zeros((2 * half + 1,) * 2, np.float32), *ends, 1)
    return cv2.filter2D(image, -1, path / path.sum())


def photographed(ink: np.ndarray, x_height: float, rng: np.random.Generator) -> np.ndarray:
    """Clean ink as the recogniser gets it from a scan or a photo."""
    height, width = ink.shape
    image = ink.astype(np.float32) / max(int(ink.max()), 100)
    if rng.random() < 0.35:  # from soft pencil to the hard edge of a gel pen
        image = np.minimum(image * rng.uniform(1, 1.6), 1) ** rng.uniform(0.8, 1.5)
    image *= 1 + rng.uniform(0, 0.2) * noise_field(ink.shape, rng.uniform(1.5, 4), rng)
    image *= 1 + rng.uniform(0, 0.15) * noise_field(ink.shape, 40, rng)
    if rng.random() < 0.08:  # the back of the sheet shows through
        image += cv2.blur(np.roll(image[:, ::-1], rng.integers(height), 0), (4, 4)) * rng.uniform(0.08, 0.3)
    if rng.random() < BLURRED_SHARE:
        image = blurred(image, x_height * rng.uniform(0.1, 0.35), rng)
    elif rng.random() < 0.35:
        scale = min(rng.uniform(7.5, 14) / x_height, 0.95)
        image = resize(image, width * scale, height * scale)
    elif rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 5), x_height * rng.uniform(0.025, 0.055))
    if rng.random() < 0.5:
        image += rng.uniform(0, 0.04) * noise_field(image.shape, rng.uniform(1, 2.5), rng)
        image += rng.uniform(0, 0.07) * noise_field(image.shape, rng.uniform(15, 60), rng)
    if rng.random() < 0.025:  # a black and white scan
        image = (image > rng.uniform(0.2, 0.3) * image.max()).astype(np.float32)
    grey = np.clip(225 - 170 * image, 0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 85))])[1]
        grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return to_ink(cv2.resize(grey, (width, height)))
