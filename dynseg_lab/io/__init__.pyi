from .interactions import read_interaction as read_interaction
from .interactions import write_interaction as write_interaction
from .recordings import read_recording as read_recording
from .recordings import read_recordings as read_recordings
from .segments import segments_table as segments_table
from .segments import write_segments as write_segments
from .tables import read_table as read_table
from .words import read_words as read_words
