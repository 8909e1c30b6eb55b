from .identification import DeltaPath as DeltaPath
from .identification import delta_path as delta_path
from .identification import identify as identify
from .system import LinearSystem as LinearSystem
