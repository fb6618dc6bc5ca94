"""The specs of docs/reference/specs.md turn the records on that page into the tensors it shows."""

import json
import re

import exampled
from support.manual import blocks_for, blocks_of
from support.messages import ranking_list
from support.records import example, feature, sequence_example, steps

PAGE = "docs/reference/specs.md"
DTYPES = {int: "int64", float: "float", str: "string"}


def feature_of(values):
    return feature(DTYPES[type(values[0])], values)


def features_of(lists):
    return {key: feature_of(values) for key, values in lists.items()}


def record_of(shown):
    if "context" not in shown:
        return example(**features_of(shown))
    context = features_of(shown["context"])
    if "examples" in shown:
        examples = (example(**features_of(each)) for each in shown["examples"])
        return ranking_list(*examples, context=example(**context))
    lists = {key: steps(*map(feature_of, each)) for key, each in shown["feature_lists"].items()}
    return sequence_example(context, **lists)


def words_of(batch):
    """The batch as the page writes it."""

    def text(array):
        is_ragged = isinstance(array, exampled.RaggedTensor)
        return json.dumps(array.to_list() if is_ragged else array.tolist(), default=bytes.decode)

    parts = []
    for name, output in (batch | batch.sequences).items():
        if isinstance(output, exampled.SparseTensor):
            indices, values, shape = map(text, output)
            parts.append(f"{name} indices {indices} values {values} dense_shape {shape}")
        else:
            parts.append(f"{name} {text(output)}")
        if name in batch.lengths:
            parts.append(f"lengths {text(batch.lengths[name])}")
    return " ".join(parts).split()


def test_tensors(binary):
    """Each block of records and tensors belongs to the specs since the block before it."""
    results, specs = blocks_for(PAGE, "test_tensors"), []
    for block in blocks_of(PAGE):
        if block.language == "json":
            specs.append(json.loads(block.code))
        elif block in results:
            shown, tensors = block.code.split("\n\n")
            records = [record_of(json.loads(each)) for each in re.findall(r": (\{.*)", shown)]
            assert specs, block.place
            while specs:
                assert words_of(exampled.parse(records, specs.pop())) == tensors.split()
    assert not specs
