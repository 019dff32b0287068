"""Where bytes are kept. No other part of `data` calls a file system."""

from evaldsl.data.storage.location import Location
from evaldsl.data.storage.spool import Spool
from evaldsl.data.storage.store import Stamp

__all__ = ["Location", "Spool", "Stamp"]
