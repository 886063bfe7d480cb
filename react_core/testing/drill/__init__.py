"""Run someone's own agent against the stand-in, once healthy and once for each fault."""
