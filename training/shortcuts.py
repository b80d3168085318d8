"""Two changes to the models of `transformers` that together halve the time of training on a CPU."""

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


def use_needed_positions() -> None:
    """Make every DeBERTa score only the relative positions that a text has, and not all 512."""
    DisentangledSelfAttention.disentangled_attention_bias = _position_scores


def _position_scores(self, query, key, distances, positions, scale_factor):
    heads, reach = self.num_attention_heads, distances.max()
    used = torch.arange(self.pos_ebd_size - reach, self.pos_ebd_size + reach + 1)

    def scores(tokens, project, index):
        projected = project(positions).view(-1, heads, self.attention_head_size).permute(1, 2, 0)
        by_head = tokens.view(-1, heads, tokens.size(1), self.attention_head_size)
        every = by_head @ projected.index_select(2, used)
        return every.flatten(2).index_select(2, index.flatten()).view(-1, tokens.size(1), tokens.size(1))

    index = distances[0] + reach
    starts = torch.arange(query.size(1)) * (2 * reach + 1)
    both = scores(query, self.key_proj, index + starts[:, None]) + scores(key, self.query_proj, index + starts)
    return both / (self.attention_head_size * scale_factor) ** 0.5


def in_eight_bits(linear: torch.nn.Linear) -> None:
    """Make a frozen map compute in integers, as the server does, forward and backward."""
    packed = _packed(linear.weight), _packed(linear.weight.T)
    linear.forward = lambda inputs: _Product.apply(inputs, packed) + linear.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context, inputs, packed):
        context.turned = packed[1]
        return _times(inputs, packed[0])

    @staticmethod
    def backward(context, gradient):
        return _times(gradient, context.turned), None


def _packed(weight):
    scales = weight.detach().abs().amax(1).double() / 64
    integers = torch.quantize_per_channel(weight.detach().contiguous(), scales, scales.long() * 0, 0, torch.qint8)
    return torch.ops.quantized.linear_prepack(integers, None)


def _times(rows, packed):
    scales = rows.abs().amax(-1, keepdim=True).clamp(min=1e-20)
    return torch.ops.quantized.linear_dynamic(rows / scales, packed, False).mul_(scales)
