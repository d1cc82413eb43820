"""Find the tissue that a finished scan lacks, from the macro in its whole-slide file."""

from slidescout.audit.auditor import Auditor
from slidescout.audit.records import MissedPiece, SlideAudit

__all__ = ["Auditor", "MissedPiece", "SlideAudit"]
