"""Work out what a model plainly meant by a reply, in whichever format it wrote.

The forgiving reader acts on that meaning. The diagnosis and the findings compare it with what
the strict reader did. A reply passes through three stages:

    marks.py       where the labels, tags and JSON objects are
    scanner.py     the moves that they make: calls, answers and observations
    text.py        the one thing that those moves plainly mean, if there is one

A `native` reply starts in messages.py, which has arguments.py and tokens.py to read the
arguments of its calls and a call that leaked into its text.

Each stage notes the faults that it meets on the way, and faults.py has the words for them.
"""
