"""Export the default models' graphs, without weights, from `transformers`: python -m training.export

`cen_core/models/blueprint.py` says what is written beside each graph, and `weights.py` how the weights are bound.
"""

import io
import json
import zlib
from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper
from transformers import AutoModel, AutoModelForSequenceClassification, AutoModelForTokenClassification, AutoTokenizer

from cen_core.domain.settings import Role, Settings
from cen_core.models.blueprint import SHIPPED, Blueprint, configuration
from cen_core.models.files import identify
from training.shortcuts import use_needed_positions
from training.tagger.train import SHAPE

#: The revision, the longest input in tokens, and a word in the names of the maps that run in 8 bits.
MODELS = {
    Role.EMBEDDER: ("d6cffd338414d6a1c1f5decfad5fec62eebc90d5", 512, None),
    Role.JUDGE: ("8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c", 256, ".layer."),
    Role.RERANKER: ("1427fd652930e4ba29e8149678df786c240d8825", 320, ".layer."),
    Role.TAGGER: ("1427fd652930e4ba29e8149678df786c240d8825", 512, ".layer."),
}
KINDS = {Role.EMBEDDER: AutoModel, Role.TAGGER: AutoModelForTokenClassification}
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "model.safetensors"]
EMBEDDER_FILES = ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]


class FromWords(torch.nn.Module):
    """Takes word vectors, which stay on disk, and returns the logits or else the first token's state."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model
        last = model.base_model.encoder.layer[-1].attention.output
        if "ForToken" not in type(model).__name__:  # Only the first token's last state is used.
            last.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states))

    def forward(self, words: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self.model.config.model_type == "xlm-roberta":  # It takes the mask as it is added to the scores.
            mask = (mask[:, None, None, :].float() - 1) * 1e9
        output = self.model(inputs_embeds=words, attention_mask=mask)
        return output.logits if "logits" in output else output.last_hidden_state[:, 0]


def trace(model: torch.nn.Module) -> onnx.ModelProto:
    for weight in model.parameters():  # The exporter would merge weights that happen to be equal.
        weight.data.normal_()
    sizes, file = {0: "texts", 1: "tokens"}, io.BytesIO()
    torch.onnx.export(
        FromWords(model).eval(),
        (torch.randn(2, 9, model.config.hidden_size), torch.ones(2, 9, dtype=torch.long)),
        file,
        input_names=["words", "mask"],
        output_names=["rows"],
        dynamic_axes={"words": sizes, "mask": sizes, "rows": {0: "texts"}},
        do_constant_folding=False,
        opset_version=18,
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


def in_eight_bits(product: onnx.NodeProto, weight: str) -> list[onnx.NodeProto]:
    """Return the nodes of a matrix product in integers, with a scale for each token and each column."""
    inputs, output = product.input[0], product.output[0]
    size, top, scale, scaled, bytes_, summed = (f"{output}/{step}" for step in range(6))
    operands = [bytes_, f"{weight}:int8", "step", f"{weight}:scales", "zero"]
    return [
        helper.make_node("Abs", [inputs], [size]),
        helper.make_node("ReduceMax", [size, "last"], [top]),
        helper.make_node("Max", [top, "tiny"], [scale]),
        helper.make_node("Div", [inputs, scale], [scaled]),
        helper.make_node("QuantizeLinear", [scaled, "step", "zero"], [bytes_]),
        helper.make_node("MatMulIntegerToFloat", operands, [summed], domain="com.microsoft"),
        helper.make_node("Mul", [summed, scale], [output]),
    ]


CONSTANTS = [
    helper.make_tensor("step", TensorProto.FLOAT, [], [1 / 127]),
    helper.make_tensor("zero", TensorProto.UINT8, [], [128]),
    helper.make_tensor("tiny", TensorProto.FLOAT, [], [1e-9]),
    helper.make_tensor("last", TensorProto.INT64, [1], [-1]),
]


def unbind(model: onnx.ModelProto, quantised: str | None) -> list[str]:
    """Leave a named hole for each weight, and return the names."""
    graph = model.graph
    shapes = {each.name: list(each.dims) for each in graph.initializer}
    turned = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "Transpose" and n.input[0] in shapes}
    holes = {name: (TensorProto.FLOAT, shape) for name, shape in shapes.items()}
    nodes = []
    for node in graph.node:
        weight = turned.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight and quantised and quantised in weight:
            holes[f"{weight}:int8"] = (TensorProto.INT8, shapes[weight][::-1])
            holes[f"{weight}:scales"] = (TensorProto.FLOAT, shapes[weight][:1])
            nodes += in_eight_bits(node, weight)
        elif weight:
            holes[f"{weight}:turned"] = (TensorProto.FLOAT, shapes[weight][::-1])
            nodes.append(helper.make_node("MatMul", [node.input[0], f"{weight}:turned"], node.output))
        elif node.output[0] not in turned:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [each for each in CONSTANTS if each.name in used]
    for name, (kind, shape) in holes.items():
        if name in used:
            tensors.append(TensorProto(name=name, data_type=kind, dims=shape, data_location=TensorProto.EXTERNAL))
            tensors[-1].external_data.add(key="location", value="bound-at-load")
    for node in nodes:
        node.name = node.doc_string = ""
    graph.CopyFrom(helper.make_graph(nodes, "network", graph.input, graph.output, tensors))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return [name for name in holes if name in used]


def export(role: Role) -> None:
    name, (revision, max_tokens, quantised) = Settings.model_fields[role].default, MODELS[role]
    files = FILES + EMBEDDER_FILES * (role is Role.EMBEDDER)
    folder = [Path(hf_hub_download(name, file, revision=revision)) for file in files][0].parent  # noqa: RUF015
    kind = KINDS.get(role, AutoModelForSequenceClassification)
    shape = SHAPE if role is Role.TAGGER else {}
    graph = trace(kind.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager", **shape))
    weights = unbind(graph, quantised)
    (SHIPPED / f"{role}.onnx").write_bytes(graph.SerializeToString())
    pair = AutoTokenizer.from_pretrained(folder)("a", "a")
    special = [token for token, text in zip(pair.input_ids, pair.sequence_ids(), strict=True) if text is None]
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    blueprint = Blueprint(
        name=name,
        revision=revision,
        files=files,
        configuration=configuration(folder),
        identity=identify(folder),
        vocabulary=zlib.crc32(json.dumps(vocabulary).encode()),
        special_tokens=special,
        max_tokens=max_tokens,
        weights=weights,
    )
    (SHIPPED / f"{role}.json").write_text(json.dumps(blueprint._asdict(), indent=1) + "\n")


if __name__ == "__main__":
    use_needed_positions()
    for role in MODELS:
        export(role)
