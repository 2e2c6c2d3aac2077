"""The reference networks in idiomatic PyTorch. Inputs are (batch, steps, channels)."""

from typing import Any

import torch
from torch import nn

from networks import Network


class Lstm(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.first = nn.LSTM(network.channels, network.units, batch_first=True)
        self.second = nn.LSTM(network.units, network.second_units, batch_first=True)
        self.dropout = nn.Dropout(0.2)
        self.scores = nn.Linear(network.second_units, network.outputs)

    def forward(self, x: Any) -> Any:
        states = self.second(self.dropout(self.first(x)[0]))[0]
        return self.scores(self.dropout(states[:, -1]))


class ConvBigru(nn.Module):
    """A stack for each channel is a grouped convolution."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        n = network.channels
        self.stacks = nn.Sequential(
            nn.Conv1d(n, 8 * n, 5, padding=2, groups=n),
            nn.ReLU(),
            nn.MaxPool1d(2),
            nn.Conv1d(8 * n, 16 * n, 3, padding=1, groups=n),
            nn.ReLU(),
            nn.MaxPool1d(2),
            nn.Conv1d(16 * n, 16 * n, 3, padding=1, groups=n),
        )
        self.skip = nn.Conv1d(n, 16 * n, 1, stride=4, groups=n)
        self.gru = nn.GRU(16 * n, network.units, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(network.steps // 4 * 2 * network.units, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )

    def forward(self, x: Any) -> Any:
        x = x.transpose(1, 2)
        x = torch.relu(self.stacks(x) + self.skip(x))
        x = nn.functional.local_response_norm(x.reshape(-1, 16, x.shape[2]), 5).reshape(x.shape)
        return self.head(self.gru(x.transpose(1, 2))[0])


class AttentionGru(nn.Module):
    """The first channel is the target, and the others are the signals."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        n, units = network.channels - 1, network.units
        sizes = [n, 32, n, n, n, n, n]
        self.encoder = nn.ModuleList(nn.GRUCell(a, b) for a, b in zip(sizes, sizes[1:]))
        self.decoder = nn.ModuleList(nn.GRUCell(units if i else n + 1, units) for i in range(5))
        self.input_attention = nn.Sequential(
            nn.Linear(2 * n, 32), nn.Tanh(), nn.Linear(32, n), nn.Softmax(1)
        )
        self.key, self.query, self.score = nn.Linear(n, 32), nn.Linear(units, 32), nn.Linear(32, 1)
        self.output_layer = nn.Linear(units + n, 1)

    @staticmethod
    def advance_gru_stack(cells: Any, states: list[Any], x: Any) -> None:
        for i, cell in enumerate(cells):
            x = states[i] = cell(x, states[i])

    def forward(self, x: Any) -> Any:
        states, outputs = [x.new_zeros(len(x), cell.hidden_size) for cell in self.encoder], []
        for signals in x[:, :, 1:].unbind(1):
            self.advance_gru_stack(
                self.encoder,
                states,
                signals * self.input_attention(torch.cat([signals, states[-1]], 1)),
            )
            outputs.append(states[-1])
        encoded = torch.stack(outputs, 1)
        keys, states = self.key(encoded), [x.new_zeros(len(x), c.hidden_size) for c in self.decoder]
        for target in x[:, :, :1].unbind(1):
            attention_weights = self.score(
                torch.tanh(keys + self.query(states[-1])[:, None])
            ).softmax(1)
            context = (attention_weights * encoded).sum(1)
            self.advance_gru_stack(self.decoder, states, torch.cat([context, target], 1))
        return self.output_layer(torch.cat([states[-1], context], 1))


class ResidualGru(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        n = network.units
        self.layers = nn.ModuleList(nn.GRU(n if i else 1, n, batch_first=True) for i in range(5))
        self.output_layer = nn.Linear(n, 1)

    def forward(self, x: Any) -> Any:
        x = self.layers[0](x)[0]
        for i in (1, 3):
            x = torch.relu(x + self.layers[i + 1](torch.relu(self.layers[i](x)[0]))[0])
        return self.output_layer(x[:, -1])


MODULES: dict[str, Any] = {
    "conv-bigru": ConvBigru,
    "lstm": Lstm,
    "attention-gru": AttentionGru,
    "residual-gru": ResidualGru,
}
