"""Time phrases in English and Chinese, resolved to ranges of days in the user's zone."""

from cen_core.language.times.finder import TimePhrase, find_times

__all__ = ["TimePhrase", "find_times"]
