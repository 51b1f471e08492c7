"""The detector's training batches: crops of scenes with pasted faces, and each cell's target."""

from collections.abc import Sequence

import tensorflow as tf

from mnemoface.detector import pasting
from mnemoface.detector.network import BOX_UNIT, LARGEST, SMALLEST, STRIDE
from mnemoface_core.schemes import IBUG_68
from mnemoface_datasets import photometric, warps
from mnemoface_datasets.face_banks import FaceBank
from mnemoface_datasets.face_sampler import FaceSampler, batch_counts
from mnemoface_datasets.randomness import Random
from mnemoface_datasets.scene_sampler import SceneSampler
from mnemoface_ops import extract_patches

SIDE = 128
# A face of this size belongs to a later level of the pyramid. Here its parts are background.
_BEYOND = 125.0
# A face below this size belongs to an earlier level, and a find on it would get too large a box.
_BENEATH = 8.0


class BatchMaker:
    """A batch's first crops get four small pastes, the next one large paste, and the rest none."""

    def __init__(
        self,
        scenes: SceneSampler,
        banks: Sequence[FaceBank],
        shares: Sequence[float],
        batch_size: int,
    ) -> None:
        self._scenes = scenes
        self._count = batch_size
        self._quartered = max(batch_size * 3 // 16, -(-len(banks) // 4))
        self._large = max(batch_size * 5 // 16, len(banks))
        if self._quartered + self._large > batch_size:
            raise ValueError(f"--batch_size must be {self._quartered + self._large} or more")
        small_counts = batch_counts(shares, 4 * self._quartered)
        self._small_faces = FaceSampler(banks, small_counts, IBUG_68.mirror)
        self._large_faces = self._small_faces.with_counts(batch_counts(shares, self._large))

    def __call__(self, rng: Random) -> dict[str, tf.Tensor]:
        pasted = self._quartered + self._large
        around_faces = (tf.range(self._count) >= pasted) & rng.chance([self._count], 0.65)
        crops, boxes = self._scenes.draw(rng, around_faces, SIDE, (SMALLEST + 2, LARGEST - 14))

        sizes = rng.log_uniform([4 * self._quartered], SMALLEST, 38.0)
        small = pasting.face_tiles(rng, self._small_faces, SIDE // 2, sizes, halved=True)
        small = pasting.in_quarters(*small)
        huge = rng.log_uniform([self._large], _BEYOND, 2 * _BEYOND)
        sizes = tf.where(rng.chance(huge.shape, 0.1), huge, rng.log_uniform(huge.shape, 38.0, 76.0))
        large = pasting.face_tiles(rng, self._large_faces, SIDE, sizes, halved=False)
        tiles, opacity = (tf.concat([small[i], large[i]], 0) for i in (0, 1))
        crops = tf.concat([_blend(crops[:pasted], tiles, opacity), crops[pasted:]], 0)

        # A scene's own face is no longer clear under a paste.
        centres = boxes[:pasted, :, :2] + (SIDE - 1) / 2
        cover = extract_patches(opacity[..., None], centres, 1)[:, :, 0, 0]
        cover = tf.pad(cover, [[0, self._count - pasted], [0, 0], [0, 0]])
        boxes = tf.concat([boxes[..., :4], tf.where(cover > 0, 0.0, boxes[..., 4:])], -1)
        added = tf.concat([small[2], tf.pad(large[2][:, None], [[0, 0], [0, 3], [0, 0]])], 0)
        added = tf.pad(added, [[0, self._count - pasted], [0, 0], [0, 0]])
        added = tf.concat([added, tf.ones_like(added[..., :1])], -1)

        crops = photometric.recolour(rng, photometric.blur_some(rng, crops, 0.06, most=2.2))
        return {"crops": crops, **cell_targets(tf.concat([boxes, added], 1))}


@tf.function(jit_compile=True)
def _blend(below: tf.Tensor, above: tf.Tensor, opacity: tf.Tensor) -> tf.Tensor:
    return below + opacity[..., None] * (above - below)


@tf.function(jit_compile=True)
def cell_targets(boxes: tf.Tensor) -> dict[str, tf.Tensor]:
    """From [batch, boxes, 5], as `SceneSampler.draw` gives them, to [batch, rows, columns] maps.

    Cells near the centre of a clear face of a known size are `positive`. Other cells on a face are
    `ignored`. Cells near the centre of any face are `boxed`: they learn its `box`.
    """
    axis = warps.pixel_axis(SIDE // STRIDE, 1 / STRIDE)
    x, y, width, height, clear = tf.unstack(boxes[:, None, None], axis=-1)
    dx, dy = x - axis[:, None], y - axis[:, None, None]
    size = tf.sqrt(width * height)
    pixels = tf.maximum(tf.abs(dx), tf.abs(dy))
    distance = pixels / tf.maximum(size, 1e-3)
    in_range = (size >= _BENEATH) & (size < _BEYOND)
    near = in_range & ((distance < 0.17) | (pixels <= STRIDE / 2))
    known = (clear > 0) & (size >= SMALLEST) & (size <= LARGEST)
    on_face = near | (in_range & (distance < 0.4))
    rank = tf.where(near, distance + tf.where(known, 0.0, 1.0), 1e3)
    own = tf.one_hot(tf.argmin(rank, -1), boxes.shape[1])
    logs = [tf.math.log(tf.maximum(side, 1.0) / BOX_UNIT) for side in (width, height)]
    box = [tf.reduce_sum(own * part, -1) for part in (dx / BOX_UNIT, dy / BOX_UNIT, *logs)]
    positive = tf.reduce_any(near & known, -1)
    return {
        "positive": positive,
        "ignored": tf.reduce_any(on_face, -1) & ~positive,
        "boxed": tf.reduce_any(near, -1),
        "box": tf.stack(box, -1),
    }
