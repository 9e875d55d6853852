"""The Python API, and the steps that every interface takes in the same way around a desk."""
