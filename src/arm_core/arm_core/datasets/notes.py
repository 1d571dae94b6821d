"""What a reader tells the user: what it used, and what it left out and why."""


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
