"""Numbers in sentences."""


def counted(count: float, noun: str) -> str:
    """A count with its noun in the right number.

    Example:
        >>> counted(1, "class"), counted(1200, "class"), counted(2.5, "frame"), counted(0, "entry")
        ('1 class', '1,200 classes', '2.5 frames', '0 entries')
    """
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,.10g} {noun if count == 1 else plural}"
