"""The Python API, and the steps that every door takes in the same way around a desk."""
