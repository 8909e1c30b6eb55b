from . import theme as theme
from . import timeline as timeline
from .animation import Animation as Animation
from .images import ImageGrid as ImageGrid
from .marked_movie import write_marked_movie as write_marked_movie
from .report import write_report as write_report
from .timeline import Timeline as Timeline
