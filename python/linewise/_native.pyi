from collections.abc import Callable
from typing import Any

from ._data import Array, OptionPairs, Tally

version: str

def run_operation(
    operation: str,
    model: object,
    arguments: tuple[bytes, ...],
    option_pairs: OptionPairs,
    note_callback: Callable[[bytes], None],
    /,
) -> Any: ...
def get_model_warning(model: object, /) -> str | None: ...
def job_takes_rows(job: str, /) -> bool: ...

# Both fill `values`, and return the unsure and the unpredicted cases, or None if no case is unsure.
def predict_case(model: object, case: Array, values: Array, /) -> tuple[Tally, Tally] | None: ...
def predict_batch(
    model: object,
    blocks: tuple[Array, ...],
    values: Array,
    option_pairs: OptionPairs,
    note_callback: Callable[[bytes], None],
    /,
) -> tuple[Tally, Tally] | None: ...
