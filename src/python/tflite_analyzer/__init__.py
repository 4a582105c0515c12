"""What is in a .tflite model, what it costs and whether it will run."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api.analyzer import Analyzer as Analyzer
    from ._api.analyzer import ModelAnalyzer as ModelAnalyzer
    from ._api.bundle import Bundle as Bundle
    from ._api.bundle import BundleMember as BundleMember
    from ._api.bundle import load_bundle as load_bundle
    from ._api.diff import diff as diff
    from ._api.finding import Finding as Finding
    from ._api.model import Model as Model
    from ._api.model import load as load
    from ._api.model_info import ModelInfo as ModelInfo
    from ._api.page import create_html as create_html
    from ._api.summarizer import ProfileSummarizer as ProfileSummarizer
    from ._base.errors import ModelError as ModelError
    from ._base.errors import ProfileError as ProfileError
    from ._model.graph import Operator as Operator
    from ._model.graph import Signature as Signature
    from ._model.graph import Subgraph as Subgraph
    from ._model.location import Location as Location
    from ._model.tensor import Quantization as Quantization
    from ._model.tensor import Tensor as Tensor
    from ._model.tensor import TensorType as TensorType
    from ._profile.events import EventType as EventType
    from ._profile.events import MemoryUsage as MemoryUsage
    from ._profile.events import ProfileEvent as ProfileEvent
    from ._profile.formatters import ProfileSummaryCSVFormatter as ProfileSummaryCSVFormatter
    from ._profile.formatters import (
        ProfileSummaryDefaultFormatter as ProfileSummaryDefaultFormatter,
    )
    from ._profile.formatters import ProfileSummaryFormatter as ProfileSummaryFormatter
    from ._profile.stats import StatsCalculator as StatsCalculator

__version__ = "0.2.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "Analyzer": "_api.analyzer",
    "Bundle": "_api.bundle",
    "BundleMember": "_api.bundle",
    "EventType": "_profile.events",
    "Finding": "_api.finding",
    "Location": "_model.location",
    "MemoryUsage": "_profile.events",
    "Model": "_api.model",
    "ModelAnalyzer": "_api.analyzer",
    "ModelError": "_base.errors",
    "ModelInfo": "_api.model_info",
    "Operator": "_model.graph",
    "ProfileEvent": "_profile.events",
    "ProfileSummarizer": "_api.summarizer",
    "ProfileSummaryCSVFormatter": "_profile.formatters",
    "ProfileSummaryDefaultFormatter": "_profile.formatters",
    "ProfileSummaryFormatter": "_profile.formatters",
    "ProfileError": "_base.errors",
    "Quantization": "_model.tensor",
    "Signature": "_model.graph",
    "StatsCalculator": "_profile.stats",
    "Subgraph": "_model.graph",
    "Tensor": "_model.tensor",
    "TensorType": "_model.tensor",
    "create_html": "_api.page",
    "diff": "_api.diff",
    "load": "_api.model",
    "load_bundle": "_api.bundle",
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
