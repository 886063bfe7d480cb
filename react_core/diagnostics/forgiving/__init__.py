"""Work out what a model plainly meant by a reply, in whichever format it wrote.

The forgiving reader acts on that meaning. The diagnosis and the findings compare it with what
the strict reader did. A reply passes through four stages:

    markers.py     where the labels, tags and JSON objects are
    scanner.py     the moves that they begin, by the rules in layout.py
    normalise.py   each move's real tool, and its input without the wrapping
    understand.py  the one thing that those moves plainly mean, if there is one

A move is a call, an answer or an observation. Each stage records the faults that it meets.
"""
