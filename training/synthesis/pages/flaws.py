"""What makes a page hard to see: dark ruling, the other side's writing, blur, glare, a thumb."""

from dataclasses import replace

import cv2
import numpy as np

from htr_tf.detection.ink_maps import Map
from htr_tf.geometry.boxes import text_angle, typical
from htr_tf.geometry.pixels import covered, ink_depth
from htr_tf.preparing.cleaning import clean_page
from training.synthesis.pages.paper import BLACK, BLUE, VIOLET, inked
from training.synthesis.pages.sheet import LabelledPage, rectangle, turning
from training.synthesis.texts import pick
from training.synthesis.wear import blurred


def darkly_ruled(page: LabelledPage, rng: np.random.Generator) -> LabelledPage:
    """Squared paper whose lines are nearly as dark as the pen."""
    x_height, reach = _x_height(page), float(sum(page.image.shape[:2]))
    stops = np.arange(-reach, reach, x_height * rng.uniform(1.1, 3.2))
    across = np.stack([np.column_stack([np.full_like(stops, end), stops]) for end in (-reach, reach)], axis=1)
    ends = (
        np.vstack([across, across[..., ::-1]])
        @ turning(text_angle(page.boxes) + rng.normal(0, 0.01))[:2, :2].T
    )
    lines = np.zeros(page.image.shape[:2], np.uint8)
    thickness = 1 + (rng.random() < 0.02 * x_height)
    cv2.polylines(
        lines,
        list((8 * ends + rng.uniform(0, 99, 2)).astype(np.int32)),
        False,
        255,
        thickness,
        cv2.LINE_AA,
        3,
    )
    colour = np.multiply(pick((BLACK, BLACK, BLUE, VIOLET), rng), rng.uniform(0.45, 0.9))
    return page.with_areas(inked(page.image, lines, colour), Map.RULING, [rectangle(0, 0, reach, reach)])


def showing_through(page: LabelledPage, back: LabelledPage, rng: np.random.Generator) -> LabelledPage:
    """`back` has the page's size."""
    ink = cv2.GaussianBlur(ink_depth(back.image)[:, ::-1], (0, 0), rng.uniform(0.3, 1.7))
    ink = cv2.subtract(ink, float(np.median(ink[::4, ::4])))
    front = np.percentile(ink_depth(page.image)[::2, ::2], 99.3) if page.boxes else 200
    strength = rng.uniform(0.08, 0.5) * front / max(np.percentile(ink[::2, ::2], 99.3), 60)
    image = inked(page.image, ink, strength * rng.uniform(0.85, 1.1, 3))
    outlines = [box.corners * (-1, 1) + (ink.shape[1], 0) for box in back.boxes]
    return page.with_areas(image, Map.SHOW_THROUGH, outlines)


def softened(page: LabelledPage, rng: np.random.Generator) -> LabelledPage:
    """Out of focus, shaken or pale, in whole or from some row on."""
    is_sharp = rng.random() < 0.25
    image = page.image if is_sharp else blurred(page.image, _x_height(page) * rng.uniform(0.1, 0.48), rng)
    if is_sharp or rng.random() < 0.25:
        strength = rng.uniform(0.2, 0.6)
        image = cv2.addWeighted(image, strength, image, 0, 255 * (1 - strength))
    if rng.random() < 0.3:
        rows = rng.integers(len(image))
        image = np.vstack([page.image[:rows], image[rows:]])
    return replace(page, image=image)


def partly_hidden(page: LabelledPage, rng: np.random.Generator) -> LabelledPage:
    """Glare or a thumb cuts into the lines."""
    box, (height, width) = pick(page.boxes, rng), page.image.shape[:2]
    radius, centre = _x_height(page) * rng.uniform(2.2, 6), box.centre.astype(int).tolist()
    mask, is_glare = np.zeros((height, width), np.uint8), rng.random() < 0.5
    if is_glare:
        cv2.ellipse(
            mask,
            centre,
            (round(radius * rng.uniform(1, 2)), round(radius)),
            rng.uniform(0, 180),
            0,
            360,
            255,
            -1,
        )
        cover = np.full_like(page.image, 255)
    else:
        way = np.exp(1j * (rng.normal(0, 0.4) + rng.choice([0, 1, 2, 2]) * np.pi / 2)) * (height + width)
        cv2.line(
            mask, centre, (round(centre[0] + way.real), round(centre[1] + way.imag)), 255, round(2 * radius)
        )
        skin = np.multiply((225, 165, 135), rng.uniform(0.45, 1.05) * rng.uniform(0.93, 1.07, 3))
        cover = np.full_like(page.image, skin.clip(0, 255))
        cv2.circle(cover, centre, round(0.6 * radius), (skin * 1.15).tolist(), -1)  # the nail
    blur = round(radius * (rng.uniform(0.3, 0.9) if is_glare else rng.uniform(0.02, 0.2))) + 1
    share = cv2.blur(mask, (blur, blur)).astype(np.float32) / 255
    paper = cv2.convertScaleAbs(page.image, alpha=rng.uniform(0.72, 0.92))
    image = clean_page(cv2.blendLinear(cover, paper, share, 1 - share))
    hidden = cv2.dilate(covered(mask, [box.corners for box in page.boxes]).view(np.uint8), None, iterations=6)
    outlines, _ = cv2.findContours(hidden & (share > 0.5), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return page.with_areas(image, Map.HIDDEN, [outline[:, 0] for outline in outlines])


def _x_height(page: LabelledPage) -> float:
    return max(typical(page.boxes, [box.x_height for box in page.boxes]), 2.5)
