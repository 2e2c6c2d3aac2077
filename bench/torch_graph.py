"""Runs a model file's graph on one curve with PyTorch's own layers. A value is (steps, width)."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Node = dict[str, Any]


def apply_resample(node: Node, tensors: Node, curve: Any) -> Any:
    """Supports only end-aligned curves that need no downsampling."""
    assert node["factor"] == 1 and node["padding"] < 2
    x = ((torch.tensor(curve.T) - tensors["centre"]) * tensors["scale"]).detach()
    return torch.cat([x[:1].expand(node["padding"] * (node["steps"] - len(x)), -1), x])


def get_layer_weights(tensors: Node, suffix: str = "", part: str = "") -> Node:
    bias = tensors[f"input_bias{suffix}"]
    return {
        f"weight_ih{part}": tensors[f"input_weights{suffix}"].T,
        f"weight_hh{part}": tensors[f"state_weights{suffix}"].T,
        f"bias_ih{part}": bias[0],
        f"bias_hh{part}": tensors.get(f"state_bias{suffix}", torch.zeros_like(bias))[0],
    }


def apply_recurrent(node: Node, tensors: Node, x: Any) -> Any:
    layer = (torch.nn.RNN, torch.nn.GRU, torch.nn.LSTM)[node["cell"]](x.shape[1], node["units"])
    order, weights = [0] if node["reverse"] else [], get_layer_weights(tensors, part="_l0")
    return torch.func.functional_call(layer.double(), weights, x.flip(order))[0].flip(order)


def apply_terms(node: Node, tensors: Node, curve: Any) -> Any:
    """Supports only levels and differences, in a full window with no missing samples."""
    kind, channel, lag, other = tensors["sources"].long().T
    centre, scale, min_value, max_value = tensors["scales"].detach().T
    past = torch.tensor(curve).flip(1)
    past = torch.cat(
        [past, past[:, -1:] - (past[:, :1] - past[:, -1:]) / max(past.shape[1] - 1, 1)], 1
    )
    values = past[channel, lag] - (kind == 2) * past[channel, other]
    return ((values.clamp(min_value, max_value) - centre) * scale).reshape(node["steps"], -1)


def create_initial_states(node: Node, tensors: Node) -> list[Any]:
    return [
        torch.zeros(len(tensors[f"state_weights.{i + 1}"])).double() for i in range(node["layers"])
    ]


def advance_gru_stack(tensors: Node, states: list[Any], x: Any) -> None:
    for i, h in enumerate(states):
        cell = torch.nn.GRUCell(len(x), len(h)).double()
        x = states[i] = torch.func.functional_call(
            cell, get_layer_weights(tensors, f".{i + 1}"), (x, h)
        )


def apply_encoder(node: Node, tensors: Node, x: Any) -> Any:
    states, outputs = create_initial_states(node, tensors), []
    for signals in x:
        hidden = (
            signals @ tensors["signal_weights"]
            + tensors["signal_bias"][0]
            + states[-1] @ tensors["query_weights"]
        )
        attention_weights = (
            hidden.tanh() @ tensors["score_weights"] + tensors["score_bias"][0]
        ).softmax(0)
        advance_gru_stack(tensors, states, len(signals) * attention_weights * signals)
        outputs.append(states[-1])
    return torch.stack(outputs)


def apply_decoder(node: Node, tensors: Node, encoded: Any, targets: Any) -> Any:
    states, keys = (
        create_initial_states(node, tensors),
        encoded @ tensors["key_weights"] + tensors["key_bias"],
    )
    for target in targets:
        scores = (keys + states[-1] @ tensors["query_weights"]).tanh() @ tensors["score_weights"][0]
        context = scores.softmax(0) @ encoded
        advance_gru_stack(tensors, states, torch.cat([context, target]))
    return torch.cat([states[-1], context])[None]


def apply_convolution(node: Node, tensors: Node, x: Any) -> Any:
    groups, width = node["groups"], node["width"]
    weights = tensors["weights"].reshape(groups, width, -1, node["filters"]).permute(0, 3, 2, 1)
    return functional.conv1d(
        x.T, weights.flatten(0, 1), tensors["bias"][0], node["stride"], width // 2, groups=groups
    ).T


def apply_response_normalization(node: Node, tensors: Node, x: Any) -> Any:
    stacks = x.T.reshape(node["groups"], -1, len(x))
    return functional.local_response_norm(stacks, node["span"], node["alpha"]).flatten(0, 1).T


OPERATORS: dict[str, Callable[..., Any]] = {
    "resample": apply_resample,
    "recurrent": apply_recurrent,
    "terms": apply_terms,
    "encoder": apply_encoder,
    "decoder": apply_decoder,
    # Skipped steps are absent here, so a step past the end is the last.
    "step": lambda node, tensors, x: x[min(node["step"], len(x) - 1)][None],
    "dense": lambda node, tensors, x: x.reshape(1, -1) @ tensors["weights"] + tensors["bias"],
    "convolution": apply_convolution,
    "normalise": apply_response_normalization,
    "max_pool": lambda node, tensors, x: functional.max_pool1d(x.T, node["size"]).T,
    "relu": lambda node, tensors, x: torch.relu(x),
    "join": lambda node, tensors, a, b: torch.cat([a, b], 1),
    "mix": lambda node, tensors, a, b: node["first"] * a + node["second"] * b,
    "softmax": lambda node, tensors, x: torch.softmax(x, 1),
}


def run_graph(nodes: list[Node], tensors: Node, curve: Any) -> Any:
    values: list[Any] = []
    for index, node in enumerate(nodes):
        prefix = f"{index}.{node['operator']}."
        node_tensors = {
            k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)
        }
        inputs = [values[i] for i in node["inputs"]] or [curve]
        values.append(OPERATORS[node["operator"]](node, node_tensors, *inputs))
    return values[-1].flatten()
