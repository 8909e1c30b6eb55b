from .recordings import read_recording as read_recording
from .recordings import read_recordings as read_recordings
from .tables import read_table as read_table
from .words import read_words as read_words
