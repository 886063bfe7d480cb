"""Stands in for `run_command`, since starting Python ten times costs more than the drill."""

import contextlib
import io
import os
import traceback
from unittest.mock import patch

from react_core.testing.process import Finished


def in_process(agent):
    def run_command(command, environment, seconds, over):
        printed = io.StringIO()
        with patch.dict(os.environ, environment, clear=True), contextlib.redirect_stdout(printed):
            try:
                print(agent())
            except Exception:
                return Finished(1, printed.getvalue(), traceback.format_exc())
        return Finished(0, printed.getvalue(), "")

    return patch("react_core.testing.drill.run_command", run_command)
