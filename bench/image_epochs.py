"""The loaders of epochs.py that decode images, from shuffled files to batches of uint8.

A job's spec is the "decode" of its images. With the option "crops", each image is cut at random as
torchvision's RandomResizedCrop does it, resized with antialiasing, and flipped half of the time.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epochs import Epoch, Job

AREA, RATIO = (0.08, 1.0), (3 / 4, 4 / 3)


def _open(job: Job, decode: dict[str, Any] | None) -> Any:
    import exampled

    image = exampled.FixedLenFeature([], "string", decode=decode)
    return exampled.open(
        job.paths, {"image": image, "label": exampled.FixedLenFeature([], "int64")}
    )


def exampled(job: Job) -> Epoch:
    from exampled import RandomResizedCrop

    augment = {"image": RandomResizedCrop(AREA, RATIO, flip=True)} if job.options["crops"] else None
    threads = job.options["threads"]
    data = _open(job, job.spec)
    loader = data.batches(job.batch_size, shuffle=True, threads=threads, augment=augment)
    return lambda: (len(batch["image"]) for batch in loader)


def _random_box(width: int, height: int) -> tuple[slice, slice]:
    for _ in range(10):
        area = width * height * random.uniform(*AREA)
        ratio = math.exp(random.uniform(*map(math.log, RATIO)))
        columns, rows = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < columns <= width and 0 < rows <= height:
            left, top = random.randint(0, width - columns), random.randint(0, height - rows)
            return slice(top, top + rows), slice(left, left + columns)
    return slice(None), slice(None)


def torchvision(job: Job) -> Epoch:
    """It is tuned by hand: exampled reads, and torch resizes uint8 with channels last."""
    import numpy as np
    import torch
    from torchvision.io import decode_jpeg

    torch.set_num_threads(1)
    loader = _open(job, None).batches(job.batch_size, shuffle=True, threads=1)

    def transform(encoded: bytes) -> Any:
        image = decode_jpeg(torch.frombuffer(bytearray(encoded), dtype=torch.uint8), mode="RGB")
        rows, columns = _random_box(image.shape[2], image.shape[1])
        crop = image[None, :, rows, columns].contiguous(memory_format=torch.channels_last)
        size = job.spec["shape"][:2]
        image = torch.nn.functional.interpolate(crop, size, mode="bilinear", antialias=True)
        image = image[0].permute(1, 2, 0)
        return (image.flip(1) if random.random() < 0.5 else image).numpy()

    def epoch() -> Iterator[int]:
        for batch in loader:
            images = np.empty((batch.batch_size, *job.spec["shape"]), np.uint8)
            for row, encoded in enumerate(batch["image"]):
                images[row] = transform(encoded)
            yield len(images)

    return epoch


def tf_data(job: Job) -> Epoch:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    features = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }

    def crop(encoded: Any) -> Any:
        begin, size, _ = tf.image.sample_distorted_bounding_box(
            tf.io.extract_jpeg_shape(encoded), tf.zeros([0, 0, 4]), min_object_covered=0.0,
            aspect_ratio_range=RATIO, area_range=AREA, max_attempts=10,
            use_image_if_no_bounding_boxes=True,
        )  # fmt: skip
        image = tf.io.decode_and_crop_jpeg(encoded, tf.concat([begin[:2], size[:2]], 0), channels=3)
        image = tf.image.resize(image, job.spec["shape"][:2], antialias=True)
        return tf.image.random_flip_left_right(tf.cast(image, tf.uint8))

    def whole(encoded: Any) -> Any:
        if "resize" not in job.spec:
            return tf.io.decode_png(encoded, 3)
        image = tf.image.resize(
            tf.io.decode_jpeg(encoded, 3), job.spec["shape"][:2], antialias=True
        )
        return tf.cast(image, tf.uint8)

    def transform(record: Any) -> Any:
        row = tf.io.parse_single_example(record, features)
        return (crop if job.options["crops"] else whole)(row["image"]), row["label"]

    options = tf.data.Options()
    options.threading.private_threadpool_size = 1
    data = tf.data.TFRecordDataset(job.paths).shuffle(1000).map(transform)
    data = data.batch(job.batch_size).prefetch(2).with_options(options)
    return lambda: (len(images) for images, _ in data.as_numpy_iterator())


def dali(job: Job) -> Epoch:
    from nvidia.dali import Pipeline, fn, tfrecord, types

    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature((), tfrecord.int64, -1),
    }
    indexes = [f"{path}.index" for path in job.paths]
    pipeline = Pipeline(job.batch_size, num_threads=1, device_id=None, seed=1)
    with pipeline:
        row = fn.readers.tfrecord(
            path=job.paths, index_path=indexes, features=features, random_shuffle=True, name="r"
        )
        image = fn.decoders.image_random_crop(
            row["image"], output_type=types.RGB, random_area=AREA, random_aspect_ratio=RATIO
        )
        image = fn.resize(image, size=job.spec["shape"][:2], antialias=True)
        pipeline.set_outputs(fn.flip(image, horizontal=fn.random.coin_flip()), row["label"])

    def epoch() -> Iterator[int]:
        for _ in range(pipeline.epoch_size("r") // job.batch_size):
            images, _labels = (output.as_array() for output in pipeline.run())
            yield len(images)

    return epoch


LOADERS = {
    "exampled, images": exampled,
    "tf.data, images": tf_data,
    "DALI, images": dali,
    "torchvision, images": torchvision,
}
