"""The name under which format 1 pickled its values. It is kept so that those pickles load."""

from agentpost.office.values.model import *  # noqa: F403
