"""The one declaration of each answer's keys. Import these types only under TYPE_CHECKING.

A key's meaning is the comment after it, or above it if that does not fit, in Markdown. A key whose
name says it all has none. `python tools/answers.py` makes docs/json.md and the viewer's types from
them.
"""
