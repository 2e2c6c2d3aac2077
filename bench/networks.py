"""The benchmarked networks: at their published sizes, and at shapes not used in optimization."""

from dataclasses import dataclass, replace
from typing import Any

THREADS = 2


@dataclass(frozen=True)
class Network:
    name: str
    job: str
    channels: int
    steps: int
    units: int
    outputs: int = 1
    batch: int = 32

    @property
    def second_units(self) -> int:
        return max(self.units // 4, 2)

    def get_options(self) -> dict[str, object]:
        units = {"lstm": f"{self.units},{self.second_units}", "attention-gru": f"32,{self.units}"}
        lengths = {"forecast": "window", "match": "top"}.get(self.job, "steps")
        return {
            "method": self.name,
            "units": units.get(self.name, self.units),
            "batch": self.batch,
            lengths: self.steps,
        }

    def count_multiply_adds(self) -> tuple[int, int]:
        """Returns the multiply-adds in the matrix products of one example's forward pass, and how
        many of them are on raw inputs, to which no gradient is propagated."""
        c, t, u, v = self.channels, self.steps, self.units, self.second_units
        if self.name == "lstm":
            return 4 * t * ((c + u) * u + (u + v) * v) + v * self.outputs, 4 * t * c * u
        if self.name == "conv-bigru":
            return (
                c * t * (40 + 192 + 196) + t // 4 * (6 * u * (16 * c + u) + 128 * u) + 64,
                c * t * 44,
            )
        if self.name == "residual-gru":
            return 3 * t * u * (1 + 9 * u) + u, 3 * t * u
        n = c - 1
        encoder = 96 * n + 96 * (n + 32) + 3 * n * (32 + n) + 24 * n * n
        decoder = 32 * (n + u) + t * (32 + n) + 3 * u * (n + 1 + 9 * u)
        return t * (encoder + decoder) + u + n, 32 * t * n

    def count_flops(self, task: str) -> int:
        total_count, input_layer_count = self.count_multiply_adds()
        return (
            2 * total_count
            if task == "predict"
            else 2 * self.batch * (3 * total_count - input_layer_count)
        )


NETWORKS = {
    "lstm": Network("lstm", "classify", 3, 466, 256, 4),
    "conv-bigru": Network("conv-bigru", "measure", 7, 128, 24),
    "attention-gru": Network("attention-gru", "forecast", 17, 50, 50),
    "residual-gru": Network("residual-gru", "match", 1, 5, 32),
}
SHAPES = [
    *(f"{name},units={units}" for name in NETWORKS for units in (7, 100, 300)),
    *(f"{name},channels={count}" for name in ("lstm,units=100", "conv-bigru") for count in (1, 40)),
    *(
        f"{name},batch={count}"
        for name in ("lstm,units=100", "conv-bigru", "residual-gru")
        for count in (1, 5, 256)
    ),
    *(f"{name},steps={steps}" for name in ("lstm,units=32", "conv-bigru") for steps in (20, 20000)),
]


def parse_network(specification: str) -> Network:
    """Parses a name with optional overrides, such as lstm,units=7."""
    name, *changes = specification.split(",")
    sizes: dict[str, Any] = {
        key: int(value) for key, value in (change.split("=") for change in changes)
    }
    return replace(NETWORKS[name], **sizes)
