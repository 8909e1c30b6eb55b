"""How steady the lip crops of the GRID clips are, and how long reading takes: python benchmarks/mouths.py"""

import time

import numpy as np

import dynseg_lab as dl

paths = dl.datasets.grid_paths()
dl.video.read_video(paths[0])
started = time.process_time()
crops = np.array([dl.video.read_video(path).values for path in paths])
seconds = (time.process_time() - started) / len(paths)

above_lips = crops.reshape(*crops.shape[:2], *dl.video.CROP_SHAPE)[:, :, :5]
between_clips = crops.mean(axis=1).var(axis=0).mean() / crops.var(axis=1).mean()
print(f"Change between frames above the lips (0 to 1): {np.abs(np.diff(above_lips, axis=1)).mean():.4f}")
print(f"Variance between clips, as a share of that within them: {between_clips:.2f}")
print(f"CPU time for a clip of 75 frames: {1000 * seconds:.0f} ms")
