"""How readily a call is placed, and how long the unit puts up with what looks wrong."""

from pydantic import Field

from edge.config.base import Section


class IntentConfig(Section):
    threshold: float = Field(default=0.95, ge=0.5, le=1.0)  # 1 leaves only those who wait
    learn: bool = True


class SignalConfig(Section):
    hidden_kerb_s: float = Field(default=10.0, ge=1, le=120)
    endless_call_s: float = Field(default=900.0, ge=10)
    nobody_seen_s: float = Field(default=86400.0, ge=10)
