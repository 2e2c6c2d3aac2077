"""Sensor faults of random size and position. Each maps (samples, rng) to new samples."""

import math


def replace_span(samples, rng, fraction, value=None):
    """Replaces an interior span by `value`, or by the span's first sample."""
    length = max(1, round(fraction * len(samples)))
    start = rng.randint(1, max(1, len(samples) - length - 1))
    span = [samples[min(start, len(samples) - 1)] if value is None else value] * length
    return (samples[:start] + span + samples[start + length :])[: len(samples)]


def get_range(samples):
    return max(samples) - min(samples)


def apply_gain(samples, rng):
    gain = rng.choice([rng.uniform(0.3, 0.85), rng.uniform(1.2, 3)])
    return [gain * sample for sample in samples]


def apply_offset(samples, rng):
    offset = rng.choice([-1, 1]) * rng.uniform(0.15, 1) * get_range(samples)
    return [sample + offset for sample in samples]


def apply_clipping(samples, rng):
    ceiling = min(samples) + rng.uniform(0.4, 0.8) * get_range(samples)
    return [min(sample, ceiling) for sample in samples]


def add_spike(samples, rng):
    index = rng.randrange(len(samples))
    spike = rng.choice([-1, 1]) * rng.uniform(0.4, 2) * get_range(samples)
    return samples[:index] + [samples[index] + spike] + samples[index + 1 :]


CHANNEL_FAULTS = {
    "gain": apply_gain,
    "offset": apply_offset,
    "clipping": apply_clipping,
    "spike": add_spike,
    "frozen span": lambda samples, rng: replace_span(samples, rng, rng.uniform(0.15, 0.6)),
    "zeroed span": lambda samples, rng: replace_span(samples, rng, rng.uniform(0.15, 0.6), 0.0),
    "over range": lambda samples, rng: replace_span(
        samples, rng, rng.uniform(0, 0.03), rng.choice([9.9e37, -9.9e37, math.inf])
    ),
    "gap": lambda samples, rng: replace_span(samples, rng, rng.uniform(0, 0.4), math.nan),
    "no samples": lambda samples, rng: [math.nan] * len(samples),
    "negation": lambda samples, rng: [-sample for sample in samples],
}
LENGTH_FAULTS = ("truncated end", "truncated start", "repeated")
FAULTS = (*CHANNEL_FAULTS, *LENGTH_FAULTS)


def corrupt_curve(curve, fault, rng, channel=0):
    """Returns a copy of `curve`, a list of channels, with the fault of that name."""
    if fault in CHANNEL_FAULTS:
        corrupted = CHANNEL_FAULTS[fault](list(curve[channel]), rng)
        return [*curve[:channel], corrupted, *curve[channel + 1 :]]
    if fault == "repeated":
        return [samples * 2 for samples in curve]
    length = max(1, int(rng.uniform(0.2, 0.7) * len(curve[0])))
    return [row[:length] if fault == "truncated end" else row[-length:] for row in curve]


def format_cell(sample):
    return "" if math.isnan(sample) else repr(sample)
