#!/usr/bin/env python3
"""Runs mailbox-ops from this folder, where agentpost need not be installed."""

import os
import sys

if __name__ == "__main__":
    # Python leaves a script's own folder off the path when it runs isolated.
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    from rolefiles.command import main

    sys.exit(main())
