"""The demo: a small team of real processes in a temporary post office. No model is involved."""
