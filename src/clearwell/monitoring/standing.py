"""How a place stood when it was last judged. The pages show this, and compute nothing."""

from typing import Literal, NamedTuple, Self

from pydantic import BaseModel

from clearwell.durations import HOUR
from clearwell.monitoring.words import Words

State = Literal["warning", "watch", "unknown", "clear"]
TOLD = ("warning", "watch")
_CLOCK_ERROR = HOUR  # a logger's clock may be a little ahead of the computer's


class Now(NamedTuple):
    """The moment of a round, and where that came from."""

    seconds: int
    basis: Literal["clock", "given", "newest"]

    @property
    def until(self) -> int:
        """The latest reading that can be judged."""
        return self.seconds + (_CLOCK_ERROR if self.basis == "clock" else 0)


class Outlook(BaseModel):
    """One rule at one place."""

    watch: int
    rule: int
    target: str
    state: State
    reason: str
    words: Words
    p_any: float | None = None
    low: float | None = None
    high: float | None = None


class Standing(BaseModel):
    state: State = "unknown"
    words: Words = {}
    outlooks: list[Outlook] = []
    detection: Words = {}
    grade: str = ""
    limiting: str = ""
    graded: int | None = None  # the time of the sample
    trend_of: str = ""
    trend: list[float] = []

    last: int | None = None  # the newest reading that has been judged
    watched_from: int | None = None  # what came before this was history
    told_until: int | None = None  # the readings up to here have had their alerts
    is_old: bool = False
    waits: list[int] = []  # for the last deliveries running that came late, but whole

    def doubted(self, why: Words, reason: str) -> Self:
        """No longer clear. A warning or a watch stands."""
        doubt = {"state": "unknown", "words": why}
        outlooks = [
            own if own.state in TOLD else own.model_copy(update=doubt | {"reason": reason, "p_any": None})
            for own in self.outlooks
        ]
        return self.model_copy(update={"outlooks": outlooks} | ({} if self.state in TOLD else doubt))
