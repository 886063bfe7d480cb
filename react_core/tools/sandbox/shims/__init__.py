"""Make the interpreter behave as CPython does, or say plainly where it cannot."""
