from .portrait import MouthShape as MouthShape
from .speaker import MOVEMENTS as MOVEMENTS
from .speaker import Movement as Movement
from .speaker import SyntheticVideo as SyntheticVideo
from .speaker import speaker_classes as speaker_classes
from .speaker import synthetic_speaker as synthetic_speaker
from .speaker import synthetic_video as synthetic_video
