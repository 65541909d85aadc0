"""The variable step beside SpeexDSP. Run ``python -m benchmarks.calls --help``."""
