"""Grade a learner's `run_react` against the real one."""
