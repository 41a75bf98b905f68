from .api.arrays import Array as Array
from .api.arrays import unit_rows as unit_rows
from .api.context import Context as Context
from .api.dataset import Dataset as Dataset
from .api.errors import VsbenchError as VsbenchError
from .api.extractor import Encoder as Encoder
from .api.extractor import Extractor as Extractor
from .api.hooks import hookimpl as hookimpl
from .api.method import LazyMethod as LazyMethod
from .api.method import Method as Method
from .api.method import Options as Options
from .api.method import SupervisedMethod as SupervisedMethod
from .api.metric import Metric as Metric
from .api.metric import Reference as Reference
from .api.protocol import Protocol as Protocol
from .api.video import Example as Example
from .api.video import Labels as Labels
from .api.video import Timeline as Timeline
from .api.video import Video as Video
from .api.video import uniform_shots as uniform_shots

__version__: str
