"""Random crops in a loader."""

import numpy as np
import pytest

import exampled
from exampled import FixedLenFeature, RaggedFeature, RandomResizedCrop
from support.images import image_spec, jpeg_of, noise, pillow_pixels, png_of, psnr
from support.messages import ranking_list
from support.records import example, strings
from support.tfrecord import tfrecord

HEIGHT, WIDTH, SIDE, COUNT = 40, 60, 128, 12
# Red is the column and green the row, so an enlarged crop shows its box.
MAP = png_of(
    np.stack([*np.indices((HEIGHT, WIDTH))[::-1], np.zeros((HEIGHT, WIDTH))], 2).astype(np.uint8)
)
DECODE = {"from": "image", "shape": [SIDE, SIDE, 3], "resize": "stretch"}
IMAGE = FixedLenFeature([], bytes, decode=DECODE)
CROP = RandomResizedCrop(flip=True)


@pytest.fixture
def dataset(tmp_path):
    def of(records, spec, **options):
        (tmp_path / "images.tfrecord").write_bytes(tfrecord(records))
        return exampled.open(tmp_path / "images.tfrecord", spec, **options)

    return of


@pytest.fixture
def maps(dataset):
    return dataset([example(image=strings(MAP))] * COUNT, {"image": IMAGE})


def box_of(image):
    """Left, top, right, bottom, and whether it is flipped."""
    (first, top, _), (last, bottom, _) = image[0, 0].tolist(), image[-1, -1].tolist()
    return min(first, last), top, max(first, last) + 1, bottom + 1, first > last


def boxes(loader):
    rows = (zip(batch.records.tolist(), batch["image"], strict=True) for batch in loader)
    return {record: box_of(image) for batch in rows for record, image in batch}


def test_the_draws_never_change(maps):
    loader = maps.batches(5, seed=7, augment={"image": CROP})
    first, second = boxes(loader), boxes(loader)
    assert [first[0], first[1], first[11], second[0]] == [
        (21, 2, 55, 39, False),
        (4, 2, 41, 39, False),
        (24, 4, 55, 32, False),
        (24, 10, 56, 38, True),
    ]


def test_only_the_seed_the_epoch_and_the_record_matter(maps):
    def loader(batch_size=5, **options):
        return maps.batches(batch_size, **{"seed": 3, "augment": {"image": CROP}} | options)

    expected = boxes(loader())
    assert len(set(expected.values())) == COUNT
    assert boxes(loader(1, shuffle=True, threads=2)) == expected
    assert boxes(loader(shuffle="blocks", threads=0)) == expected
    assert boxes(loader(rank=0, world_size=2)) | boxes(loader(rank=1, world_size=2)) == expected
    assert not boxes(loader(seed=4)).items() & expected.items()

    interrupted, resumed = loader(), loader()
    next(iter(interrupted))
    resumed.load_state_dict(interrupted.state_dict())
    assert boxes(resumed) == {record: expected[record] for record in range(5, COUNT)}


@pytest.mark.parametrize("shuffle", [False, "full", "blocks"])
def test_a_mix_draws_again_for_each_source_and_repetition(maps, shuffle):
    def crops(batch_size=5, **options):
        mixed = exampled.mix([maps.select([0, 1])] * 2, [1, 1], records=40)
        loader = mixed.batches(batch_size, shuffle=shuffle, augment={"image": CROP}, **options)
        return [box_of(image) for batch in loader for image in batch["image"]]

    expected = crops()
    assert len(set(expected)) == 40
    assert crops(1, threads=0) == expected
    ranks = crops(rank=0, world_size=2) + crops(rank=1, world_size=2)
    assert sorted(ranks) == sorted(expected)


def test_boxes_keep_to_their_ranges(maps):
    crop = RandomResizedCrop(area=(0.2, 0.4), ratio=(1, 2))
    loader = maps.batches(COUNT, augment={"image": crop})
    drawn = [box for _ in range(20) for box in boxes(loader).values()]
    left, top, right, bottom, flipped = np.transpose(drawn)
    areas, ratios = (
        (right - left) * (bottom - top) / (HEIGHT * WIDTH),
        (right - left) / (bottom - top),
    )
    assert [areas.min(), areas.max()] == pytest.approx([0.2, 0.4], abs=0.015)
    assert [ratios.min(), ratios.max()] == pytest.approx([1, 2], abs=0.08)
    assert (left.min(), top.min(), right.max(), bottom.max()) == (0, 0, WIDTH, HEIGHT)
    assert not flipped.any()


def test_a_box_that_cannot_fit_becomes_the_central_one(maps):
    crop = RandomResizedCrop(area=(1, 1), ratio=(1, 1))
    assert set(boxes(maps.batches(4, augment={"image": crop})).values()) == {(10, 0, 50, 40, False)}


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 1}], ids=str)
def test_a_records_images_share_the_box_and_have_pillows_pixels(dataset, options):
    photo = jpeg_of(noise(HEIGHT, WIDTH), **options)
    spec = {
        "image": IMAGE,
        "frames": RaggedFeature(bytes, decode=DECODE),
        "whole": FixedLenFeature([], bytes, key="image", decode=DECODE),
    }
    data = dataset([example(image=strings(MAP), frames=strings(photo, photo))] * 30, spec)
    (batch,) = data.batches(30, augment={"image": CROP, "frames": CROP})
    for row in range(30):
        *box, is_flipped = box_of(batch["image"][row])
        expected = pillow_pixels(photo, 3, (SIDE, SIDE), box)
        for frame in batch["frames"][row]:
            assert psnr(frame[:, ::-1] if is_flipped else frame, expected) > 60
        assert box_of(batch["whole"][row]) == (0, 0, WIDTH, HEIGHT, False)


def test_a_skipped_record_moves_no_other_draw(dataset, maps):
    expected = boxes(maps.batches(COUNT, augment={"image": CROP}))
    del expected[3]
    records = [example(image=strings(MAP[:-9] if i == 3 else MAP)) for i in range(COUNT)]
    data = dataset(records, {"image": IMAGE}, on_error="skip")
    assert boxes(data.batches(COUNT, augment={"image": CROP})) == expected

    spec = {"example_features": image_spec(DECODE["shape"])["features"]}
    lists = dataset([ranking_list(record, record) for record in records], spec, on_error="skip")
    (batch,) = lists.batches(COUNT, augment={"image": CROP})
    found = [[*map(box_of, examples)] for examples in batch.sequences["image"]]
    assert found == [[box, box] for box in expected.values()]


def test_a_large_jpeg_is_near_pillow_though_it_is_decoded_smaller(dataset):
    photo = jpeg_of(pillow_pixels(png_of(noise(150, 150)), 3, (1100, 1100)))
    data = dataset([example(image=strings(photo))], {"image": IMAGE})
    (batch,) = data.batches(1, augment={"image": RandomResizedCrop((1, 1), (1, 1))})
    assert 40 < psnr(batch["image"][0], pillow_pixels(photo, 3, (SIDE, SIDE))) < 60


@pytest.mark.parametrize(
    ("augment", "kind", "words"),
    [
        ({"photo": CROP}, ValueError, 'the spec\'s images are "image"'),
        ({"image": RandomResizedCrop(area=(0, 1))}, ValueError, "above 0 and up to 1"),
        ({"image": RandomResizedCrop(area=(8, 100))}, ValueError, "above 0 and up to 1"),
        ({"image": RandomResizedCrop(ratio=(2, 1))}, ValueError, "in order"),
        ({"image": RandomResizedCrop(ratio=(1, float("nan")))}, ValueError, "in order"),
        ({"image": RandomResizedCrop(224)}, TypeError, "area must be a pair"),
        ({"image": np.fliplr}, TypeError, "use map"),
        (CROP, TypeError, "augment must be like"),
    ],
)
def test_mistakes(maps, augment, kind, words):
    with pytest.raises(kind, match=words):
        maps.batches(1, augment=augment)


def test_bytes_cannot_be_augmented(dataset):
    with pytest.raises(ValueError, match="the spec decodes no image"):
        dataset([example(image=strings(MAP))], None).batches(1, augment={"image": CROP})
