from .checking import check as check
from .launch import open_course as open_course
from .launch import present as present
from .lessons import copy_lessons as copy_lessons
from .lessons import lesson_paths as lesson_paths
from .openings import find_openings as find_openings
from .strokes import flag_motions as flag_motions
from .strokes import flag_strokes as flag_strokes
