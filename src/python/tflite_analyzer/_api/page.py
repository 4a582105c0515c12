"""The page for whatever holds models: a path, a buffer, a container or a loaded model."""

from __future__ import annotations

from .._page.payload import page_of, render_page
from .._sources.window import Source, open_window
from .model import Model, borrow


def create_html(tflite_input: Source | Model, input_is_filepath: bool = True) -> str:
    """Returns the HTML report of a model, like the function in TensorFlow's visualize.py.

    A path is told from the model's bytes by its type, so `input_is_filepath` may be left out.
    """
    if isinstance(tflite_input, Model):
        return page_of(borrow(tflite_input))
    return render_page(open_window(tflite_input))
