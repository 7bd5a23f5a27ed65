"""Poses, motion models, their errors, and viewpoints round a solid."""
