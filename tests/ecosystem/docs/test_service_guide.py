"""The spec of docs/service.md stands for the TensorFlow call that the guide begins with."""

import tensorflow as tf

from support import ROOT
from support.client import json_request
from support.daemon import Daemon
from support.manual import blocks_for, blocks_of

PAGE = "docs/service.md"


def test_the_daemon_gives_what_the_call_gives(binary, tmp_path):
    records = list(tf.data.TFRecordDataset(ROOT / "config/demo.tfrecord").as_numpy_iterator())
    (call,) = blocks_for(PAGE, "test_the_daemon_gives_what_the_call_gives")
    names = {"tf": tf, "records": records}
    exec(call.code, names)
    (indices,), (tags,), (shape,), (ages, scores) = names["parsed"]

    (config,) = (block.code for block in blocks_of(PAGE) if block.file)
    (tmp_path / "exampled.json").write_text(config)
    with Daemon(binary, "--config", tmp_path / "exampled.json") as daemon:
        outputs = daemon.post("/v1/specs/people/parse", json_request(records)).json()["outputs"]
    assert outputs["age"]["values"] == ages.numpy().tolist()
    assert tf.reduce_all(tf.constant(outputs["score"]["values"]) == scores)
    assert outputs["tags"]["indices"] == indices.numpy().tolist()
    assert outputs["tags"]["values"] == [tag.decode() for tag in tags.numpy()]
    assert outputs["tags"]["dense_shape"] == shape.numpy().tolist()
