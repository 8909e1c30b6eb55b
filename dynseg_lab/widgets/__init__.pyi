from . import controls as controls
from .live_view import LiveView as LiveView
from .panel import Panel as Panel
from .runner import Runner as Runner
from .sources import LipSource as LipSource
from .upload import Upload as Upload
