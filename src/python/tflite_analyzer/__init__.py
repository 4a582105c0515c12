"""What is in a .tflite model, what it costs and whether it will run."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._analyzer import Analyzer as Analyzer
    from ._analyzer import ModelAnalyzer as ModelAnalyzer
    from ._diff import diff as diff
    from ._errors import ModelError as ModelError
    from ._errors import ProfileError as ProfileError
    from ._finding import Finding as Finding
    from ._graph import Operator as Operator
    from ._graph import Signature as Signature
    from ._graph import Subgraph as Subgraph
    from ._html import create_html as create_html
    from ._location import Location as Location
    from ._model import Model as Model
    from ._model import load as load
    from ._model_info import ModelInfo as ModelInfo
    from ._profile.events import EventType as EventType
    from ._profile.events import MemoryUsage as MemoryUsage
    from ._profile.events import ProfileEvent as ProfileEvent
    from ._profile.formatters import ProfileSummaryCSVFormatter as ProfileSummaryCSVFormatter
    from ._profile.formatters import (
        ProfileSummaryDefaultFormatter as ProfileSummaryDefaultFormatter,
    )
    from ._profile.formatters import ProfileSummaryFormatter as ProfileSummaryFormatter
    from ._profile.stats import StatsCalculator as StatsCalculator
    from ._profile.summarizer import ProfileSummarizer as ProfileSummarizer
    from ._tensor import Quantization as Quantization
    from ._tensor import Tensor as Tensor
    from ._tensor import TensorType as TensorType

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "Analyzer": "_analyzer",
    "EventType": "_profile.events",
    "Finding": "_finding",
    "Location": "_location",
    "MemoryUsage": "_profile.events",
    "Model": "_model",
    "ModelAnalyzer": "_analyzer",
    "ModelError": "_errors",
    "ModelInfo": "_model_info",
    "Operator": "_graph",
    "ProfileEvent": "_profile.events",
    "ProfileSummarizer": "_profile.summarizer",
    "ProfileSummaryCSVFormatter": "_profile.formatters",
    "ProfileSummaryDefaultFormatter": "_profile.formatters",
    "ProfileSummaryFormatter": "_profile.formatters",
    "ProfileError": "_errors",
    "Quantization": "_tensor",
    "Signature": "_graph",
    "StatsCalculator": "_profile.stats",
    "Subgraph": "_graph",
    "Tensor": "_tensor",
    "TensorType": "_tensor",
    "create_html": "_html",
    "diff": "_diff",
    "load": "_model",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = __import__(_HOMES[name], globals(), fromlist=[name], level=1)
        value = globals()[name] = getattr(home, name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


del TYPE_CHECKING
