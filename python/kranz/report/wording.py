"""Small pieces of the sentences that reports are made of."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 gene` or `1,200 genes`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
