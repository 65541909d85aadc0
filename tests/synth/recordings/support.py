from synth.recordings.options import ReadOptions
from synth.recordings.signals import read_recording


def read_column(path, selector=None, role="x", **options):
    """Return one signal of a file in the file's own units, read as ``--x`` or as ``--d``."""
    source = f"{path}:{selector}" if selector else str(path)
    if role == "x":
        recording = read_recording(source, options=ReadOptions(**options))
        return list(recording.x * recording.x_unit)
    recording = read_recording(source, source, options=ReadOptions(**options))
    return list(recording.d * recording.d_unit)
