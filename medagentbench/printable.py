"""Text from files, models and servers, made safe to show in a terminal."""


def printable(text: str, keep: str = "") -> str:
    """Control characters are spelled out, so that none can move the cursor, set a colour or reverse a line."""
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)
