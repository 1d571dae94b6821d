"""What a reader tells the user: what it used, and what it left out and why."""

from collections.abc import Iterable

MOST_NAMES = 12  # in one sentence


def listing(names: Iterable[str]) -> str:
    """Quoted names for a sentence, of which a long list gives only the first."""
    quoted = [f"'{name}'" for name in names]
    text = ", ".join(quoted[:MOST_NAMES])
    if len(quoted) > MOST_NAMES:
        text += f" and {len(quoted) - MOST_NAMES:,} more"
    return text


class Notes:
    """Whole sentences, each said once however many files or episodes it holds for."""

    def __init__(self) -> None:
        self.used: list[str] = []
        self.left_out: list[str] = []

    def use(self, sentence: str) -> None:
        if sentence not in self.used:
            self.used.append(sentence)

    def leave_out(self, sentence: str) -> None:
        if sentence not in self.left_out:
            self.left_out.append(sentence)

    def leave_out_each(self, names: Iterable[str], reason: str) -> None:
        """One sentence for all these names, or none if there are none."""
        listed = listing(names)
        if listed:
            self.leave_out(f"Left out {listed}: {reason}.")
