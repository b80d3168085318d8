"""Tokens, sentences, time phrases and cue words, in English and Chinese."""
