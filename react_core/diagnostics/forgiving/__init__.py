"""Work out what a model plainly meant by a reply, in whichever format it wrote.

The forgiving reader acts on that meaning. The diagnosis and the findings compare it with what
the strict reader did. A reply passes through three stages:

    marks.py       where the labels, tags and JSON objects are
    scanner.py     the moves that they begin: a move is a call, an answer or an observation
    understand.py  the one thing that those moves plainly mean, if there is one

tokens.py reads a call that leaked into the text of a `native` reply.

Each stage records the faults that it meets, and faults.py has the message for each kind.
"""
