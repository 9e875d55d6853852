"""The post office from another machine: a desk that speaks HTTP."""
