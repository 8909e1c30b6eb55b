"""What every other package passes around: recordings, segmentations, errors and limits."""
