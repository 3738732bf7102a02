"""Tasks known only by a description. See docs/zero-shot.md."""

from fewtab.zero_shot.tasks import Tasks
from fewtab.zero_shot.zero_shot import ZeroShot

__all__ = ["Tasks", "ZeroShot"]
